package envelope_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/envelope"
)

func TestOnlyTheWorkflowsMovesAreLegal(t *testing.T) {
	var pending envelope.Workflow
	running := must(pending.Move(envelope.Running))
	ends := []envelope.Status{envelope.Complete, envelope.Failed, envelope.Cancelled}
	legal := map[envelope.Workflow][]envelope.Status{pending: {envelope.Running}, running: ends}
	for _, end := range ends {
		legal[must(running.Move(end))] = nil
	}
	for from, allowed := range legal {
		for _, to := range append(ends, envelope.Pending, envelope.Running, "OTHER") {
			after, err := from.Move(to)
			if slices.Contains(allowed, to) {
				assert.Equal(t, to, after.Status())
			} else {
				assert.ErrorIs(t, err, envelope.ErrIllegalMove)
				assert.Equal(t, from, after)
			}
		}
	}
}

func TestTheOPALCycleGoesRoundInOrder(t *testing.T) {
	_, err := envelope.Workflow{}.Enter(envelope.Orient)
	require.ErrorIs(t, err, envelope.ErrIllegalMove)

	phases := []envelope.Phase{envelope.Orient, envelope.Plan, envelope.Execute, envelope.Learn}
	workflow := must(envelope.Workflow{}.Move(envelope.Running))
	for _, next := range slices.Repeat(phases, 2) {
		for _, phase := range phases {
			_, err := workflow.Enter(phase)
			assert.Equal(t, phase == next, err == nil, "%s after %s", phase, workflow.Phase())
		}
		workflow = must(workflow.Enter(next))
	}
	done := must(workflow.Apply(envelope.Result{Status: envelope.Complete}))
	_, err = done.Apply(envelope.Result{Status: envelope.Running})
	require.ErrorIs(t, err, envelope.ErrIllegalMove)
}
