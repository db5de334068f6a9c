package httpapi

import "github.com/minikafka/minikafka/api"

// base64Record is a record whose key, value and headers have one JSON type whatever their bytes are. Its own fields
// hide those of the record.
type base64Record struct {
	Key     *base64Bytes   `json:"key"`
	Value   *base64Bytes   `json:"value"`
	Headers []base64Header `json:"headers,omitempty"`
	api.Record
}

type base64Header struct {
	Key   string       `json:"key"`
	Value *base64Bytes `json:"value"`
}

type base64Bytes struct {
	Base64 []byte `json:"base64"`
}

func inBase64(r api.Record) base64Record {
	encode := func(data api.Bytes) *base64Bytes {
		if data == nil {
			return nil
		}
		return &base64Bytes{data}
	}
	encoded := base64Record{Key: encode(r.Key), Value: encode(r.Value), Record: r}
	for _, h := range r.Headers {
		encoded.Headers = append(encoded.Headers, base64Header{h.Key, encode(h.Value)})
	}
	return encoded
}
