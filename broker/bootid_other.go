//go:build !linux && !darwin

package broker

// systemBootID is unknown here, so every unclean stop counts as a possible loss of power.
func systemBootID() string { return "" }
