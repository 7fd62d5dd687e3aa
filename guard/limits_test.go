package guard_test

import (
	"encoding/json/jsontext"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/store"
)

func (s shop) refund(customer, amount string) error {
	s.t.Helper()
	return s.try("refund", fmt.Sprintf(`{"customer": %s, "amount": %s}`, customer, amount)).Err()
}

func TestALimitIsExactSlidingAndSeparateForEachValue(t *testing.T) {
	s := openShop(t, guard.Config{})
	require.NoError(t, s.refund("7", "49.9"))
	s.wait(40 * time.Minute)
	require.Error(t, s.refund("7", "51"), "denied by the grant, and so free")
	require.NoError(t, s.refund(`"7"`, "49.9"))
	require.ErrorContains(t, s.refund("7.0", "0.21"), "this call needs 0.21, and 0.2 is left")
	require.NoError(t, s.refund("7", "0.2"))
	require.NoError(t, s.refund("8", "50"))
	s.wait(21 * time.Minute)
	require.Error(t, s.refund("7", "50"))
	require.NoError(t, s.refund("7", "49.9"))
}

func TestEditingTheContractResetsNothing(t *testing.T) {
	s := openShop(t, guard.Config{})
	require.NoError(t, s.refund("7", "50"))
	require.NoError(t, s.refund("7", "50"))
	s.wait(2 * time.Hour)
	edited := strings.NewReplacer(`"max": 100, "per": "1h"`, `"max": 110, "per": "24h"`, `"version"`, `"contractId": "second", "version"`).Replace(shopContract)
	s = s.reopen(guard.Config{Contract: parsed(t, edited)})
	require.Error(t, s.refund("7", "11"))
	require.NoError(t, s.refund("7", "10"))
}

func TestLimitsAreSpentTogetherOrNotAtAll(t *testing.T) {
	s := openShop(t, guard.Config{Contract: parsed(t, `{"version": "ambit/1",
		"capabilities": [{"resource": "shop", "actions": ["look"]}, {"resource": "shop", "actions": ["pay"], "decision": "ask"}],
		"limits": [{"for": "shop:*", "calls": 1, "per": "1m"}, {"for": "shop:*", "calls": 3, "per": "1h"}]}`)})
	s.answer(s.try("pay", `{}`).ApprovalID, true)
	first := s.try("look", `{}`)
	require.NoError(t, first.Err(), "asking spent nothing")
	resumed, err := s.Resume(t.Context(), first.Call)
	require.NoError(t, err)
	require.NoError(t, resumed.Err(), "a protocol's retry spends nothing")
	require.ErrorContains(t, s.try("pay", `{}`).Err(), "per 1m")
	s.wait(61 * time.Second)
	require.NoError(t, s.try("pay", `{}`).Err(), "the denial left the approval unused")
	s.wait(61 * time.Second)
	require.NoError(t, s.try("look", `{}`).Err())
	s.wait(61 * time.Second)
	require.ErrorContains(t, s.try("look", `{}`).Err(), "per 1h")
}

func TestStopAndRevocationHoldInARunningGuard(t *testing.T) {
	for _, config := range []guard.Config{{}, {Observe: true}, {Store: store.NewMemory()}} {
		s := openShop(t, config)
		operator, err := guard.OpenOperator(t.Context(), s.dir, guard.Config{})
		require.NoError(t, err)
		require.NoError(t, operator.Stop(t.Context(), "drill"))
		require.ErrorContains(t, s.try("look", `{}`).Err(), "stopped all agents")
		require.NoError(t, operator.Resume(t.Context()))
		require.NoError(t, s.try("look", `{}`).Err())
		require.NoError(t, operator.Revoke(t.Context(), s.Grant().Digest(), ""))
		require.NoError(t, operator.Resume(t.Context()))
		require.ErrorContains(t, s.try("look", `{}`).Err(), "revoked")
		assert.Len(t, logged[audit.AuthorityChanged](s, audit.EventAuthorityChanged), 4)
		require.NoError(t, operator.Close())
	}
}

const racerHome = "AMBIT_TEST_RACER_HOME"

// race is one of the processes of TestProcessesRaceForABudgetAndAnApproval.
func race(t *testing.T, dir string) {
	g, err := guard.Open(t.Context(), dir, guard.Config{Contract: parsed(t, shopContract)})
	require.NoError(t, err)
	var racers sync.WaitGroup
	for range 64 {
		racers.Go(func() {
			for action, arguments := range map[string]string{"refund": `{"customer":1,"amount":0.7}`, "pay": `{}`} {
				_, err := g.Admit(t.Context(), guard.Call{Resource: "shop", Action: action, Arguments: jsontext.Value(arguments)})
				assert.NoError(t, err)
			}
		})
	}
	racers.Wait()
	require.NoError(t, g.Close())
}

func TestProcessesRaceForABudgetAndAnApproval(t *testing.T) {
	if dir := os.Getenv(racerHome); dir != "" {
		race(t, dir)
		return
	}
	s := openShop(t, guard.Config{})
	s.answer(s.try("pay", `{}`).ApprovalID, true)
	var processes sync.WaitGroup
	for range 4 {
		processes.Go(func() {
			racer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			racer.Env = append(os.Environ(), racerHome+"="+s.dir)
			output, err := racer.CombinedOutput()
			assert.NoError(t, err, string(output))
		})
	}
	processes.Wait()

	allowed := map[string]int{}
	decisions := logged[audit.CallDecided](s, audit.EventCallDecided)
	for _, decided := range decisions {
		if decided.Decision == "allow" {
			allowed[decided.Action]++
		}
	}
	assert.Len(t, decisions, 1+4*64*2)
	assert.Equal(t, map[string]int{"refund": 142, "pay": 1}, allowed, "142 refunds of 0.7 fit in 100")
}
