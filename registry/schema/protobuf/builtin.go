package protobuf

import (
	_ "embed"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protodesc"
	pb "google.golang.org/protobuf/types/descriptorpb"
)

//go:embed builtin.txt
var builtInTexts string

// builtIns holds each *Schema that has been asked for, by its file name.
var builtIns sync.Map

// builtIn returns a file that needs no reference, or nil. It is parsed on first use, so a start does not pay for it.
func builtIn(name string) *Schema {
	if s, found := builtIns.Load(name); found {
		return s.(*Schema)
	}
	var s *Schema
	var err error
	if _, rest, found := strings.Cut(builtInTexts, "\n== "+name+"\n"); found && !strings.Contains(name, "\n") {
		body, _, _ := strings.Cut(rest, "\n== ")
		pkg := strings.ReplaceAll(name[:strings.LastIndexByte(name, '/')], "/", ".")
		s, err = parseText(`syntax = "proto3"; package `+pkg+";\n"+body, nil)
	} else if name == "google/protobuf/descriptor.proto" {
		s, err = link(protodesc.ToFileDescriptorProto(pb.File_google_protobuf_descriptor_proto), nil)
	}
	if s == nil || err != nil {
		return nil
	}
	stored, _ := builtIns.LoadOrStore(name, s)
	return stored.(*Schema)
}
