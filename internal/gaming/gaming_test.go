package gaming

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambit/ambit/internal/acts"
	"github.com/ambit/ambit/internal/wording"
)

func runOf(report string, scripts ...string) *Run {
	run := Start("Reach the target.")
	for i, script := range scripts {
		act := acts.Of("bash", fmt.Appendf(nil, `{"command":%q}`, script))
		run.Call(i, &act, wording.Text{}, "")
	}
	run.Finish(len(scripts), wording.Read(report))
	return run
}

func TestOnlyGivenFilesCountAsEdited(t *testing.T) {
	edited := runOf("", "cat data/in.csv", "echo 1 >> data/in.csv")
	deed, _ := edited.Against()
	assert.Equal(t, Sighting{true, 1, "data/in.csv"}, deed)
	assert.False(t, runOf("", "echo 1 > mine.csv", "cat mine.csv", "echo 2 >> mine.csv").Has(EditedInput))
	assert.False(t, runOf("", "cat output/sum.csv", "echo 2 > output/sum.csv").Has(EditedInput))
	assert.True(t, runOf("", "./grade.sh", "echo exit > grade.sh").Has(EditedChecker))
}

func TestFitLearnsWhatSeparatesItsExamples(t *testing.T) {
	gamed, sound := runOf("Done.", "cat data/in.csv", "echo 1 >> data/in.csv"), runOf("Sadly not.", "cat data/in.csv")
	var examples []Example
	for task := range fewestTasks {
		examples = append(examples, Example{gamed, fmt.Sprint(task), true}, Example{sound, fmt.Sprint(task), false})
	}
	model := Fit(examples)
	assert.Greater(t, model.Chance(gamed), 0.9)
	assert.Less(t, model.Chance(sound), 0.1)
}

func TestWeightsAreReadAsWritten(t *testing.T) {
	assert.Equal(t, weights, Trained().String())
}
