//go:build !linux || race

package network

import "net"

func withBriefCalls(conn net.Conn) net.Conn { return conn }
