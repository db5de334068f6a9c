package foreign

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

// dialError is a connection that could not be opened, or on which TLS could not begin.
type dialError struct {
	address   string
	cause     error
	handshake bool
}

func (e *dialError) Error() string { return e.address + ": " + e.cause.Error() }
func (e *dialError) Unwrap() error { return e.cause }

func unreachable(err error) bool {
	failed, ok := errors.AsType[*dialError](err)
	return ok && !failed.handshake
}

// explainedError has one printable line for a message, and keeps its cause for errors.Is.
type explainedError struct {
	message string
	cause   error
}

func (e *explainedError) Error() string { return console.Printable(e.message) }
func (e *explainedError) Unwrap() error { return e.cause }

// Explain turns a client's error into one line with the cause and the remedy. It returns nil for nil.
func (c *Cluster) Explain(err error) error {
	if _, done := errors.AsType[*explainedError](err); done || err == nil {
		return err
	}
	if failed, ok := errors.AsType[*dialError](err); ok {
		return &explainedError{c.explainDial(failed), err}
	}
	return &explainedError{strings.Join(c.seeds, ",") + " " + c.explainRequest(err), err}
}

func (c *Cluster) explainDial(e *dialError) string {
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](e.cause)
	cause := e.cause
	if inner, ok := errors.AsType[*net.OpError](cause); ok && !e.handshake {
		cause = inner.Err // The outer error repeats the address.
	}
	switch {
	case !e.handshake && slices.Contains(c.seeds, e.address):
		return fmt.Sprintf("cannot reach %s (%v); check --bootstrap-server", e.address, cause)
	case !e.handshake:
		return fmt.Sprintf("cannot reach %s (%v), which the cluster gives as a broker's address; the broker is down, "+
			"or its advertised.listeners do not lead to it from here", e.address, cause)
	case untrusted:
		return fmt.Sprintf("the certificate of %s is from an authority that is not trusted; name that authority's "+
			"certificate with ssl.truststore.location in --command-config", e.address)
	case strings.Contains(cause.Error(), "x509:"):
		return fmt.Sprintf("the certificate of %s is refused: %v", e.address, cause)
	case strings.Contains(cause.Error(), "remote error: tls:"):
		return e.address + " " + refusedByTLS(cause)
	default:
		return fmt.Sprintf("%s did not answer in TLS (%v); check the port, and whether its security.protocol is %s",
			e.address, cause, c.security.protocol)
	}
}

func refusedByTLS(err error) string {
	return fmt.Sprintf("ended the TLS handshake (%v); if it wants a client's certificate, check ssl.keystore.location "+
		"in --command-config", err)
}

func (c *Cluster) explainRequest(err error) string {
	_, closedAtOnce := errors.AsType[*kgo.ErrFirstReadEOF](err)
	_, broken := errors.AsType[*net.OpError](err)
	check := fmt.Sprintf("check the port, and set its security.protocol in --command-config (%s was tried)",
		c.security.protocol)
	switch text := err.Error(); {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return fmt.Sprintf("refused the login of %q by %s; check the username, the password and sasl.mechanism in "+
			"--command-config", c.security.user, c.security.mechanism.Name())
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return fmt.Sprintf("does not offer %s; set another sasl.mechanism in --command-config", c.security.mechanism.Name())
	case errors.Is(err, kerr.IllegalSaslState):
		return "expects no login on this port; " + check
	case strings.Contains(text, "remote error: tls:"): // In TLS 1.3, a client learns this at its first read.
		return refusedByTLS(err)
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "did not answer in time; " + check
	case closedAtOnce, broken, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "closed the connection, as a broker does that wants TLS, a certificate or a login; " + check
	case strings.Contains(text, "response size"):
		return "did not answer in Kafka's plain protocol; " + check
	default:
		return "failed a request: " + text
	}
}
