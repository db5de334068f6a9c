// Package fake has a disk, a network and a clock for tests, which can fill, fail, delay and move them at will.
package fake
