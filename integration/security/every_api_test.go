//go:build unix

package security

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// fill gives every list of a request one element, and every string a name.
func fill(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.Struct:
		if defaulted, ok := reflect.TypeAssert[interface{ Default() }](v.Addr()); ok {
			defaulted.Default()
		}
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "UnknownTags" && field.Name != "Cursor" {
				fill(value, name)
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), name)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case reflect.String:
		v.SetString(name)
	}
}

// refusesAccess reports whether any error code in a response is a refusal by the authorizer.
func refusesAccess(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name == "ErrorCode" && strings.Contains(fmt.Sprint(kerr.ErrorForCode(int16(value.Int()))), "AUTHORIZATION") ||
				field.IsExported() && refusesAccess(value) {
				return true
			}
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			if refusesAccess(item) {
				return true
			}
		}
	}
	return false
}

func TestEveryAPIRefusesAUserWithoutACLs(t *testing.T) {
	if os.Getenv("BROKER") != "" {
		t.Skip("it knows only the APIs that minikafka has")
	}
	e := shared(t)
	topic, u := e.Topic(1, 1), e.user()
	// The two lists leave out what the user may not see, and tokens are refused to all.
	open := []kmsg.Key{
		kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate, kmsg.DescribeCluster, kmsg.ListGroups, kmsg.ListTransactions,
		kmsg.CreateDelegationToken, kmsg.RenewDelegationToken, kmsg.ExpireDelegationToken, kmsg.DescribeDelegationToken,
	}
	for _, api := range do[*kmsg.ApiVersionsResponse](u, &kmsg.ApiVersionsRequest{}).ApiKeys {
		if slices.Contains(open, kmsg.Key(api.ApiKey)) {
			continue
		}
		for version := api.MinVersion; version <= api.MaxVersion; version++ {
			req := kmsg.RequestForKey(api.ApiKey)
			fill(reflect.ValueOf(req).Elem(), topic)
			req.SetVersion(version)
			if !makeSound(e, req, topic) {
				continue
			}
			resp, err := u.conn.Do(req)
			if err != nil {
				t.Fatalf("%s version %d: %v", kmsg.NameForKey(api.ApiKey), version, err)
			}
			if !refusesAccess(reflect.ValueOf(resp).Elem()) {
				t.Errorf("%s version %d answers %+v", kmsg.NameForKey(api.ApiKey), version, resp)
			}
		}
	}
}

// makeSound mends what would get a request refused before its ACL is looked at. It reports whether it could.
func makeSound(e *env, req kmsg.Request, topic string) bool {
	id := func() [16]byte { return e.named("admin").lookUp(topic).TopicID }
	switch req := req.(type) {
	case *kmsg.ProduceRequest:
		req.Acks, req.TransactionID, req.Topics[0].TopicID = 1, nil, id()
		return req.Version >= 3
	case *kmsg.FetchRequest:
		req.SessionEpoch, req.Topics[0].TopicID = -1, id()
	case *kmsg.DescribeLogDirsRequest:
		return req.Version >= 3 // Before that, a refusal is an empty list.
	case *kmsg.DescribeConfigsRequest:
		req.Resources[0].ResourceType = kmsg.ConfigResourceTypeTopic
	case *kmsg.AlterConfigsRequest:
		req.Resources[0].ResourceType = kmsg.ConfigResourceTypeTopic
	case *kmsg.IncrementalAlterConfigsRequest:
		req.Resources[0].ResourceType = kmsg.ConfigResourceTypeTopic
	}
	return true
}
