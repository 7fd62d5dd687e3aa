package batch_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/ambit/ambit/internal/batch"
)

func TestCallersThatArriveDuringAFlushShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		release := make(chan struct{})
		queue := batch.New(3, func(_ context.Context, items []int) {
			<-release
			batches = append(batches, items)
		})
		impatient, cancel := context.WithCancel(t.Context())
		for i := range 6 {
			go func() {
				if i == 2 {
					assert.ErrorIs(t, queue.Do(impatient, i), context.Canceled)
				} else {
					assert.NoError(t, queue.Do(t.Context(), i))
				}
			}()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		close(release)
		synctest.Wait()
		assert.Equal(t, [][]int{{0}, {1, 3, 4}, {5}}, batches)
	})
}

func TestAFlushEndsWithItsLastCaller(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	queue := batch.New(1, func(ctx context.Context, results []*error) {
		cancel()
		<-ctx.Done()
		*results[0] = ctx.Err()
	})
	var result error
	assert.NoError(t, queue.Do(ctx, &result))
	assert.ErrorIs(t, result, context.Canceled)
}
