package lab

import "github.com/minikafka/minikafka/lab/internal/api"

// String counts in days, not weeks, as retention is spoken of.
func (d Duration) String() string { return api.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return api.Duration(d).MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error { return (*api.Duration)(d).UnmarshalText(text) }

// MarshalJSON implements json.Marshaler.
func (b Bytes) MarshalJSON() ([]byte, error) { return api.Bytes(b).MarshalJSON() }

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bytes) UnmarshalJSON(data []byte) error { return (*api.Bytes)(b).UnmarshalJSON(data) }
