//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFixturesFolderUsesOrNamesEachFile(t *testing.T) {
	s := newSandbox(t)
	s.must(os.MkdirAll(filepath.Join(s.dir, "f", "parts"), 0o755))
	for name, text := range map[string]string{
		"songs.avsc": `{"type": "record", "name": "Song", "fields": [{"name": "by", "type": "Band"}]}`, "songs.json": `[{"value": {"by": "A"}}]`,
		"parts/band.avsc": `{"type": "enum", "name": "Band", "symbols": ["A"]}`, "parts/broken.proto": "message",
		"parts/more.jsonl": `{"value": 1}`, "package.json": `{"name": "shop"}`, "notes.txt": "",
	} {
		s.write("f/"+name, text)
	}
	p := s.serve("--ephemeral --port 0 --schema-registry --fixtures f")
	s.has(p.call("consume songs --decode --json"), "valueSchemaId")
	s.has(p.call("schema list"), "parts/band.avsc", "songs-value")
	p.stop(syscall.SIGTERM)
	s.has(p.stderr.String(), "f/parts/broken.proto is not registered", "not loaded: f/notes.txt, f/parts/more.jsonl",
		`f/package.json is not loaded: line 1: unknown field`)
}

func TestASchemaBringsTheFilesThatItUsesOrNothingChanges(t *testing.T) {
	s := newSandbox(t)
	s.must(os.MkdirAll(filepath.Join(s.dir, "p", "shop"), 0o755))
	parcel := func(field string) {
		s.write("p/shop/parcel.proto", `syntax = "proto3"; import "place.proto"; message Parcel { Place to = 1; `+field+` }`)
	}
	s.write("p/place.proto", `syntax = "proto3"; message Place {}`)
	parcel("string note = 2;")
	p := s.serve("--ephemeral --port 0 --schema-registry")
	s.refuses("schema register t-value p/shop/parcel.proto --http "+p.http, `imports ["place.proto"]`, "--root")
	p.call("schema check t-value p/shop/parcel.proto --root p")
	if list := p.call("schema list"); strings.Contains(list, "place") {
		t.Errorf("a check has registered something: %s", list)
	}
	p.call("schema register t-value p/shop/parcel.proto --root p")
	before := p.call("schema list")
	s.has(before, "place", "t-value")

	s.write("p/place.proto", `syntax = "proto3"; message Place { string city = 1; }`)
	parcel("int32 note = 2;")
	s.refuses("schema register t-value p/shop/parcel.proto --root p --http "+p.http, "incompatible")
	if after := p.call("schema list"); after != before {
		t.Errorf("a refusal has changed the registry: %s", after)
	}
}
