package main

import (
	"errors"
	"strings"
)

// securityFlags are the short cuts to SASL and TLS.
type securityFlags struct {
	User []string `sep:"none" placeholder:"NAME:PASSWORD" help:"Require a SASL login, and admit this user. Repeatable."`
	TLS  bool     `name:"tls" help:"Encrypt with a throwaway CA, whose path is printed as ca=PATH."`
}

// users are the passwords by name.
func (f *securityFlags) users() (map[string]string, error) {
	users := map[string]string{}
	for _, user := range f.User {
		name, password, _ := strings.Cut(user, ":")
		if name == "" || password == "" {
			return nil, errors.New("--user takes NAME:PASSWORD, such as alice:secret")
		}
		users[name] = password
	}
	return users, nil
}
