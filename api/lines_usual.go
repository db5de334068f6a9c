package api

// This file reads the forms that nearly every line has, many times quicker than package json. Each function reports
// false for any other form and for every mistake, and lines.go then reads it.

import (
	"bytes"
	"encoding/base64"

	"github.com/minikafka/minikafka/internal/quickjson"
)

// readUsual leaves the fields pointing into the line.
func (f *lineFields) readUsual(line []byte) bool {
	*f = lineFields{}
	return quickjson.Members(line, f.setUsual)
}

func (f *lineFields) setUsual(name, value []byte) bool {
	switch string(name) {
	case "key":
		f.Key = value
	case "value":
		f.Value = value
	case "payload":
		f.Payload = value
	case "headers":
		f.Headers = value
	case "timestamp":
		f.Timestamp = value
	case "timestampMs":
		f.TimestampMs = value
	case "ts":
		f.TS = value
	case "partition":
		f.Partition = new(int32)
		return readInteger(value, f.Partition)
	case "offset":
		return readInteger(value, &f.Offset)
	case "broker":
		return readInteger(value, &f.Broker)
	case "keySchemaId":
		return readInteger(value, &f.KeySchemaID)
	case "valueSchemaId":
		return readInteger(value, &f.ValueSchemaID)
	case "topic":
		return readText(value, &f.Topic)
	case "tstype":
		return readText(value, &f.TSType)
	case "keyMessage":
		return readText(value, &f.KeyMessage)
	case "valueMessage":
		return readText(value, &f.ValueMessage)
	default:
		return false
	}
	return true
}

// readInteger takes digits alone.
func readInteger[N int32 | int64](value []byte, into *N) bool {
	const maxDigits = 18 // Of which an int64 holds any.
	var number int64
	for _, c := range value {
		if c < '0' || c > '9' {
			return false
		}
		number = number*10 + int64(c-'0')
	}
	*into = N(number)
	return len(value) > 0 && len(value) <= maxDigits && int64(*into) == number
}

func readText(value []byte, into *string) bool {
	if value[0] != '"' {
		return false
	}
	*into = string(quickjson.Unquote(value))
	return true
}

// usualBase64 reads {"base64": "…"}.
func usualBase64(raw []byte) (data Bytes, ok bool) {
	ok = quickjson.Members(raw, func(name, value []byte) bool {
		if string(name) != "base64" || value[0] != '"' {
			return false
		}
		var err error
		data, err = base64.StdEncoding.AppendDecode(Bytes{}, value[1:len(value)-1])
		return err == nil
	})
	return data, ok && data != nil
}

// usualHeaders reads none, an object, or a list of {"key": …, "value": …}.
func usualHeaders(raw []byte) (headers []Header, ok bool) {
	addMember := func(name, value []byte) bool {
		data, err := bytesOf(value)
		headers = append(headers, Header{Key: string(name), Value: data})
		return err == nil && bytes.IndexByte(name, '\\') < 0
	}
	addPair := func(pair []byte) bool {
		h, ok := usualPair(pair)
		headers = append(headers, h)
		return ok
	}
	ok = raw == nil || quickjson.Members(raw, addMember) || quickjson.Items(raw, addPair)
	return headers, ok
}

func usualPair(pair []byte) (h Header, ok bool) {
	ok = quickjson.Members(pair, func(name, value []byte) bool {
		if string(name) != "value" {
			return string(name) == "key" && readText(value, &h.Key)
		}
		var err error
		h.Value, err = bytesOf(value)
		return err == nil
	})
	return h, ok
}
