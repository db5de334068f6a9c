package config

import "strings"

const standardAuthorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"

var (
	// The authorizers of the ZooKeeper era have the same rules.
	authorizer = rule{phrase: standardAuthorizer + " or nothing", accepts: func(value string) bool {
		return value == "" || value == standardAuthorizer || value == "kafka.security.authorizer.AclAuthorizer" ||
			value == "kafka.security.auth.SimpleAclAuthorizer"
	}}
	oauthHandler = rule{phrase: "one of Kafka's own for OAUTHBEARER", accepts: func(value string) bool {
		return value == "" || strings.HasPrefix(value, "org.apache.kafka.common.security.oauthbearer.") &&
			strings.HasSuffix(value, "CallbackHandler")
	}}
	hostnameCheck = rule{phrase: "https or nothing", accepts: func(value string) bool {
		return value == "" || strings.EqualFold(value, "https")
	}}
)

var securitySections = []section{
	{title: "TLS", keys: []key{
		{
			"ssl.keystore.type", TypeString, "JKS", anything, perBroker,
			"JKS, PKCS12 or PEM. As in Java, either of the first two reads both.",
		},
		{
			"ssl.keystore.location", TypeString, null, anything, perBroker,
			"The file with this node's key and certificates.",
		},
		{"ssl.keystore.password", TypePassword, null, anything, perBroker, "The password of the key store."},
		{"ssl.key.password", TypePassword, null, anything, perBroker, "The password of a JKS or PEM key."},
		{"ssl.keystore.key", TypePassword, null, anything, perBroker, "The key as PEM text, in place of a file."},
		{
			"ssl.keystore.certificate.chain", TypePassword, null, anything, perBroker,
			"The certificates as PEM text, in place of a file.",
		},
		{
			"ssl.truststore.type", TypeString, "JKS", anything, perBroker,
			"JKS, PKCS12 or PEM. As in Java, either of the first two reads both.",
		},
		{
			"ssl.truststore.location", TypeString, null, anything, perBroker,
			"The file with the authorities that sign clients and other nodes. By default, the system's.",
		},
		{"ssl.truststore.password", TypePassword, null, anything, perBroker, "The password of the trust store."},
		{
			"ssl.truststore.certificates", TypePassword, null, anything, perBroker,
			"The authorities as PEM text, in place of a file.",
		},
		{
			"ssl.client.auth", TypeString, "none", anyCase("required", "requested", "none"), perBroker,
			"Whether clients must, may or cannot show a certificate.",
		},
		{
			"ssl.principal.mapping.rules", TypeString, "DEFAULT", anything, plain,
			"Rules that turn a certificate's subject into a user name.",
		},
		{
			"ssl.enabled.protocols", TypeList, "TLSv1.2,TLSv1.3", anything, perBroker,
			"The TLS versions that are accepted.",
		},
		{
			"ssl.protocol", TypeString, "TLSv1.3", oneOf("TLS", "TLSv1.2", "TLSv1.3"), perBroker,
			"With TLSv1.2, this node offers nothing newer when it dials another.",
		},
		{
			"ssl.cipher.suites", TypeList, "", anything, perBroker,
			"The cipher suites that are accepted. By default, Go's.",
		},
		{
			"ssl.endpoint.identification.algorithm", TypeString, "https", hostnameCheck, perBroker,
			"Empty skips the check of another node's host name against its certificate.",
		},
	}},
	{title: "SASL", keys: []key{
		{
			"sasl.enabled.mechanisms", TypeList, "GSSAPI", anything, perBroker,
			"Any of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER. A SASL listener needs it set.",
		},
		{
			"sasl.jaas.config", TypePassword, null, anything, perBroker,
			"PLAIN's users as user_NAME=PASSWORD, and the username and password that this node logs in with.",
		},
		{
			"sasl.mechanism.inter.broker.protocol", TypeString, "GSSAPI", anything, perBroker,
			"The mechanism that this node uses with other brokers.",
		},
		{
			"sasl.mechanism.controller.protocol", TypeString, "GSSAPI", anything, plain,
			"The mechanism that this node uses with controllers. Unless set, the one above.",
		},
		{
			"sasl.server.max.receive.size", TypeInt, "524288", atLeast(1), plain,
			"The largest request before a client has logged in.",
		},
		{
			"connections.max.reauth.ms", TypeLong, "0", anything, plain,
			"How long a login lasts before the client must repeat it. 0 is for ever.",
		},
		{
			"connection.failed.authentication.delay.ms", TypeInt, "100", atLeast(0), plain,
			"How long a failed login waits for its answer.",
		},
	}},
	{title: "Access", keys: []key{
		{
			"authorizer.class.name", TypeString, "", authorizer, plain,
			"Set to Kafka's StandardAuthorizer, it turns ACLs on.",
		},
		{
			"super.users", TypeString, "", anything, hidden,
			"The principals that may do anything, with semicolons between them: User:a;User:b.",
		},
		{
			"allow.everyone.if.no.acl.found", TypeBoolean, "false", anything, hidden,
			"Whether a resource without any ACL is open to all.",
		},
		{
			"config.providers", TypeList, "", anything, live,
			"Names for Kafka's providers of files, folders and variables. They are read only at the start.",
		},
		{
			"minikafka.http.token", TypePassword, null, anything, plain,
			"The token that the HTTP listener asks for, also read from MINIKAFKA_HTTP_TOKEN.",
		},
	}},
	{title: "OAUTHBEARER", keys: []key{
		{
			"sasl.oauthbearer.allow.unverified.issuer", TypeBoolean, "false", anything, plain,
			"Whether a signed token may have any issuer, if none is expected.",
		},
		{
			"sasl.oauthbearer.allow.unverified.audience", TypeBoolean, "false", anything, plain,
			"Whether a signed token may have any audience, if none is expected.",
		},
		{
			"sasl.login.callback.handler.class", TypeClass, null, oauthHandler, noEffect,
			"Nodes fetch no tokens, so they need another way to log in to each other.",
		},
		{
			"sasl.oauthbearer.clock.skew.seconds", TypeInt, "30", anything, plain,
			"How far the issuer's clock may be from this node's.",
		},
		{
			"sasl.oauthbearer.expected.audience", TypeList, "", anything, plain,
			"A signed token must name one of these in aud.",
		},
		{
			"sasl.oauthbearer.expected.issuer", TypeString, null, anything, plain,
			"A signed token must have this as iss.",
		},
		{
			"sasl.oauthbearer.jwks.endpoint.refresh.ms", TypeLong, "3600000", anything, plain,
			"How long the keys are kept. A token with an unknown key has them read sooner.",
		},
		{
			"sasl.oauthbearer.jwks.endpoint.url", TypeString, null, anything, plain,
			"The keys that sign tokens, at a file:, http: or https: URL.",
		},
		{
			"sasl.oauthbearer.sub.claim.name", TypeString, "sub", anything, plain,
			"The claim of a signed token that names the user.",
		},
		{
			"sasl.server.callback.handler.class", TypeClass, null, oauthHandler, plain,
			"For OAUTHBEARER, Kafka's OAuthBearerValidatorCallbackHandler asks for signed tokens.",
		},
	}},
	{title: "Kerberos, token clients and Java's TLS", traits: noEffect, note: unusedSecurityNote, keys: []key{
		{"sasl.kerberos.kinit.cmd", TypeString, "/usr/bin/kinit", anything, perBroker, ""},
		{"sasl.kerberos.min.time.before.relogin", TypeLong, "60000", anything, perBroker, ""},
		{"sasl.kerberos.principal.to.local.rules", TypeList, "DEFAULT", anything, perBroker, ""},
		{"sasl.kerberos.service.name", TypeString, null, anything, perBroker, ""},
		{"sasl.kerberos.ticket.renew.jitter", TypeDouble, "0.05", anything, perBroker, ""},
		{"sasl.kerberos.ticket.renew.window.factor", TypeDouble, "0.8", anything, perBroker, ""},
		{"sasl.login.connect.timeout.ms", TypeInt, null, anything, plain, ""},
		{"sasl.login.read.timeout.ms", TypeInt, null, anything, plain, ""},
		{"sasl.login.refresh.buffer.seconds", TypeShort, "300", anything, perBroker, ""},
		{"sasl.login.refresh.min.period.seconds", TypeShort, "60", anything, perBroker, ""},
		{"sasl.login.refresh.window.factor", TypeDouble, "0.8", anything, perBroker, ""},
		{"sasl.login.refresh.window.jitter", TypeDouble, "0.05", anything, perBroker, ""},
		{"sasl.login.retry.backoff.max.ms", TypeLong, "10000", anything, plain, ""},
		{"sasl.login.retry.backoff.ms", TypeLong, "100", anything, plain, ""},
		{"sasl.oauthbearer.assertion.algorithm", TypeString, "RS256", anyCase("ES256", "RS256"), plain, ""},
		{"sasl.oauthbearer.assertion.claim.aud", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.assertion.claim.exp.seconds", TypeInt, "300", between(0, 86400), plain, ""},
		{"sasl.oauthbearer.assertion.claim.iss", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.assertion.claim.jti.include", TypeBoolean, "false", anything, plain, ""},
		{"sasl.oauthbearer.assertion.claim.nbf.seconds", TypeInt, "60", between(0, 3600), plain, ""},
		{"sasl.oauthbearer.assertion.claim.sub", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.assertion.file", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.assertion.private.key.file", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.assertion.private.key.passphrase", TypePassword, null, anything, plain, ""},
		{"sasl.oauthbearer.assertion.template.file", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.client.credentials.client.id", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.client.credentials.client.secret", TypePassword, null, anything, plain, ""},
		{"sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms", TypeLong, "10000", anything, plain, ""},
		{"sasl.oauthbearer.jwks.endpoint.retry.backoff.ms", TypeLong, "100", anything, plain, ""},
		{"sasl.oauthbearer.scope", TypeString, null, anything, plain, ""},
		{"sasl.oauthbearer.scope.claim.name", TypeString, "scope", anything, plain, ""},
		{"sasl.oauthbearer.token.endpoint.url", TypeString, null, anything, plain, ""},
		{"ssl.allow.dn.changes", TypeBoolean, "false", anything, plain, ""},
		{"ssl.allow.san.changes", TypeBoolean, "false", anything, plain, ""},
		{"ssl.keymanager.algorithm", TypeString, "SunX509", anything, perBroker, ""},
		{"ssl.secure.random.implementation", TypeString, null, anything, perBroker, ""},
		{"ssl.trustmanager.algorithm", TypeString, "PKIX", anything, perBroker, ""},
	}},
	{title: "Security settings that stop the start", traits: refused, note: "Not implemented.", keys: []key{
		{"alter.config.policy.class.name", TypeClass, null, anything, plain, ""},
		{"create.topic.policy.class.name", TypeClass, null, anything, plain, ""},
		{"delegation.token.secret.key", TypePassword, null, anything, plain, ""},
		{
			"principal.builder.class", TypeClass,
			"org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder", anything, perBroker, "",
		},
		{"sasl.client.callback.handler.class", TypeClass, null, anything, plain, ""},
		{"sasl.login.class", TypeClass, null, anything, plain, ""},
		{
			"sasl.oauthbearer.jwt.retriever.class", TypeClass,
			"org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever", anything, plain, "",
		},
		{
			"sasl.oauthbearer.jwt.validator.class", TypeClass,
			"org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator", anything, plain, "",
		},
		{"security.providers", TypeString, null, anything, plain, ""},
		{"ssl.engine.factory.class", TypeClass, null, anything, perBroker, ""},
		{"ssl.provider", TypeString, null, anything, perBroker, ""},
	}},
}

const unusedSecurityNote = "There is no GSSAPI, nodes fetch no tokens, and a new certificate may have any name."
