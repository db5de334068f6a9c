package httpapi

// What the tests with a running cluster need. They are in another package, as lab imports this one.
var (
	OpenAPI = openAPI
	NoError = noError
)

// Sample is a call of a route.
type Sample struct{ Pattern, Query, Body string }

// Samples yields one for each route, in an order in which they can be called.
func Samples(yield func(Sample) bool) {
	for _, o := range operations {
		if o.pattern[3:] == " /v1/snapshot" { // Its bodies are not JSON, and the subcommand's test calls it.
			continue
		}
		if !yield(Sample{o.pattern, o.sampleQuery, o.sample}) {
			return
		}
	}
}
