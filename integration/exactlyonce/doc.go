// Package exactlyonce copies one topic to another in transactions, while the processes of the brokers and of the copying
// application are killed and frozen. A read_committed consumer of the copy must get each record once, in order.
//
//	CHAOS_SECONDS=300 go test -tags long -v ./integration/exactlyonce
package exactlyonce
