// Package examples runs the tests under examples/ as their readers would, and measures what a cluster costs a test.
package examples
