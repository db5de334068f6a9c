package main

import (
	"errors"
	"strings"

	"github.com/minikafka/minikafka/lab"
)

// securityFlags are the short cuts to SASL and TLS.
type securityFlags struct {
	User []string `sep:"none" placeholder:"NAME:PASSWORD" help:"Require a SASL login, and admit this user. Repeatable."`
	TLS  bool     `name:"tls" help:"Encrypt with a throwaway CA, whose path is printed as ca=PATH."`
}

func (f *securityFlags) apply(o lab.Options) (lab.Options, error) {
	o.TLS, o.Users = f.TLS, map[string]string{}
	for _, user := range f.User {
		name, password, _ := strings.Cut(user, ":")
		if name == "" || password == "" {
			return o, errors.New("--user takes NAME:PASSWORD, such as alice:secret")
		}
		o.Users[name] = password
	}
	return o, nil
}
