package logging

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"gopkg.in/natefinch/lumberjack.v2"
)

// The log's files hold 100 MiB at most.
const (
	maxFileMiB  = 10
	maxOldFiles = 9
)

// Output returns where the log goes: to the console and, unless dir is empty, to a server.log in dir that rotates
// by size and count. Closing it leaves the console open.
func Output(console io.Writer, dir string) (io.WriteCloser, error) {
	if dir == "" {
		return &output{console: console}, nil
	}
	file := &lumberjack.Logger{Filename: filepath.Join(dir, "server.log"), MaxSize: maxFileMiB, MaxBackups: maxOldFiles}
	if _, err := file.Write(nil); err != nil { // Opens it, so that a bad folder stops the start.
		return nil, fmt.Errorf("LOG_DIR=%s: %w", dir, err)
	}
	return &output{console: console, file: file}, nil
}

type output struct {
	console io.Writer
	file    io.WriteCloser
}

// Write tries both, so that a full disk does not silence the console, nor a closed pipe the file.
func (o *output) Write(line []byte) (int, error) {
	n, err := o.console.Write(line)
	if o.file != nil {
		_, fileErr := o.file.Write(line)
		err = errors.Join(err, fileErr)
	}
	return n, err
}

func (o *output) Close() error {
	if o.file == nil {
		return nil
	}
	return o.file.Close()
}
