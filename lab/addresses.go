package lab

import "crypto/tls"

// Addrs are the bootstrap addresses, in the order of the node ids. They stay the same when a node is stopped.
func (c *Cluster) Addrs() []string { return c.nodes.Addrs() }

// URL is where the HTTP API is served, as http://HOST:PORT. It is empty if the listener is off.
func (c *Cluster) URL() string { return c.http.URL }

// Token is what the HTTP API asks for, as "Authorization: Bearer TOKEN". It is empty if the API asks for none.
func (c *Cluster) Token() string { return c.http.Token }

// PageURL is the address of the web page. If a token is needed, opening it signs the browser in until Close.
func (c *Cluster) PageURL() string { return c.http.PageURL() }

// CAFile is the path of the PEM certificate that clients must trust. It is empty without Options.TLS. A temporary
// file is removed on Close.
func (c *Cluster) CAFile() string { return c.authority.CAFile() }

// TLSConfig returns the settings with which a Go client trusts the cluster, or nil without Options.TLS.
func (c *Cluster) TLSConfig() *tls.Config { return c.authority.TLSConfig() }

// Dirs are the folders that hold the data, as absolute paths.
func (c *Cluster) Dirs() []string { return c.nodes.Dirs() }
