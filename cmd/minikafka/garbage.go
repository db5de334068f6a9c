package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyBytes is how large the process may grow under Go's own rule, which lets garbage double the heap.
const roomyBytes = 128 << 20

// limitGarbage keeps the garbage of a large heap to a third of what is in use. A fixed memory limit would instead
// have the collector run without pause once a large cluster outgrew it.
func limitGarbage() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		afterNextCollection(0)
	}
}

func afterNextCollection(limitBytes int64) {
	runtime.AddCleanup(new(*byte), func(limitBytes int64) {
		if next := memoryLimit(); next != limitBytes {
			debug.SetMemoryLimit(next)
			limitBytes = next
		}
		afterNextCollection(limitBytes)
	}, limitBytes)
}

func memoryLimit() int64 {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/metadata/other:bytes"},
	}
	metrics.Read(samples)
	var inUse int64
	for _, s := range samples {
		inUse += int64(s.Value.Uint64())
	}
	return max(roomyBytes, inUse+inUse/3)
}
