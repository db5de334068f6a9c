//go:build unix && long

package main

import (
	"testing"
)

func TestRandomHistoriesAreAnsweredAsKafkaAnswersThem(t *testing.T) {
	twins := twins{steps: 80, restartEvery: 20}
	if report, unexplained := twins.run("", 1, 24); unexplained > 0 {
		t.Error(report)
	}
}
