package a2aguard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/a2aguard"
)

const jsonRPC = a2a.TransportProtocolJSONRPC

func TestATaskIsDelegatedWithinItsChain(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport a2a.TransportProtocol) {
		b := serve(t, transport, everything)
		clerk := b.delegate(b.caller(refundsUpTo(500)), refundsUpTo(50))
		client := b.dial(clerk)

		task := send(t, client, refund(20))
		assert.Equal(t, a2a.TaskStateCompleted, task.Status.State)
		assert.Equal(t, string(clerk.Signer.DID()), task.Artifacts[0].Parts[0].Text())
		decision := b.lastDecision()
		assert.Equal(t, []string{string(clerk.Signer.DID()), "billing", "SendMessage", `{"data":[{"amount":20}]}`, "allow"},
			[]string{decision.AgentID, decision.Resource, decision.Action, string(decision.Arguments), decision.Decision})

		pushing, noted := refund(20), refund(20)
		pushing.Config = &a2a.SendMessageConfig{PushConfig: &a2a.PushConfig{URL: "https://hook.example/"}}
		noted.Message.Parts[0].Metadata = map[string]any{"amount": 900}
		for name, params := range map[string]*a2a.SendMessageRequest{
			"too much": refund(200), "a second part": message(refund(20).Message.Parts[0], refund(200).Message.Parts[0]),
			"unnamed text": message(refund(20).Message.Parts[0], a2a.NewTextPart("and 900 more")), "unnamed push": pushing, "unnamed metadata": noted,
		} {
			for _, err := range []error{errorOf(client.SendMessage(t.Context(), params)), firstError(client.SendStreamingMessage(t.Context(), params))} {
				assert.ErrorIs(t, err, a2a.ErrUnauthorized, name)
				assert.ErrorIs(t, err, guard.ErrDenied, name)
				assert.ErrorContains(t, err, "link 1", name)
			}
		}
		assert.EqualValues(t, 1, b.runs.Load())
	})
}

func TestTheServersOwnContractBindsToo(t *testing.T) {
	b := serve(t, jsonRPC, refundsUpTo(10))
	assert.ErrorIs(t, errorOf(b.dial(b.caller(everything)).SendMessage(t.Context(), refund(20))), guard.ErrDenied)
	assert.Zero(t, b.runs.Load())
}

func TestALimitSumsAcrossRequests(t *testing.T) {
	b := serve(t, jsonRPC, everything)
	client := b.dial(b.caller(refundsUpTo(50) + `, "limits": [{"for": "billing:SendMessage", "sum": "data.amount", "max": 70, "per": "1h"}]`))
	send(t, client, refund(40))
	twice := message(refund(20).Message.Parts[0], refund(20).Message.Parts[0])
	assert.ErrorIs(t, errorOf(client.SendMessage(t.Context(), twice)), guard.ErrDenied)
	assert.ErrorIs(t, errorOf(client.SendMessage(t.Context(), refund(40))), guard.ErrDenied)
	send(t, client, refund(30))
}

func TestEveryMethodIsJudged(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport a2a.TransportProtocol) {
		b := serve(t, transport, everything)
		client := b.dial(b.caller(everything))
		id := send(t, client, say("ask me")).ID
		stranger, err := a2aclient.NewFromCard(t.Context(), client.Card())
		require.NoError(t, err)

		for method, err := range everyMethod(t.Context(), stranger, id) {
			assert.ErrorIs(t, err, a2a.ErrUnauthenticated, method)
		}
		for method, err := range everyMethod(t.Context(), b.dial(b.caller(`"capabilities": []`)), id) {
			assert.ErrorIs(t, err, guard.ErrDenied, method)
		}
		assert.EqualValues(t, 1, b.runs.Load())
		for method, err := range everyMethod(t.Context(), client, id) {
			assert.NoError(t, err, method)
		}

		decisions := map[string]int{}
		for _, record := range logged[audit.CallDecided](b, audit.EventCallDecided) {
			decisions[record.Decision]++
		}
		assert.Equal(t, map[string]int{"deny": 22, "allow": 12}, decisions)
		assert.NotContains(t, fmt.Sprint(logged[map[string]any](b, audit.EventCallDecided), logged[map[string]any](b, audit.EventCallFinished)), "opensesame")
	})
}

func TestATaskIsItsCallersAlone(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport a2a.TransportProtocol) {
		b := serve(t, transport, everything)
		alice, bob := b.dial(b.caller(everything)), b.dial(b.caller(everything))
		running := say("wait")
		running.Config = &a2a.SendMessageConfig{ReturnImmediately: true}
		task := send(t, alice, running)

		for _, id := range []a2a.TaskID{task.ID, "never-made"} {
			for method, err := range taskMethods(t.Context(), bob, id) {
				assert.ErrorIs(t, err, a2a.ErrTaskNotFound, method)
				assert.EqualError(t, err, fmt.Sprintf("Ambit denied this call. The caller has no task %q.", id), method)
			}
		}
		joining := say("hello")
		joining.Message.ContextID = task.ContextID
		assert.ErrorIs(t, errorOf(bob.SendMessage(t.Context(), joining)), a2a.ErrInvalidParams)
		assert.EqualValues(t, 1, b.runs.Load())

		own := send(t, bob, say("hello"))
		page, err := bob.ListTasks(t.Context(), &a2a.ListTasksRequest{})
		require.NoError(t, err)
		require.Len(t, page.Tasks, 1)
		assert.Equal(t, own.ID, page.Tasks[0].ID)
		assert.Equal(t, 1, page.TotalSize)

		assert.Equal(t, task.ContextID, send(t, alice, joining).ContextID)
		cancelled, err := alice.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: task.ID})
		require.NoError(t, err)
		assert.Equal(t, a2a.TaskStateCanceled, cancelled.Status.State)
	})
}

func TestTheDefaultTaskStoreKnowsTheCaller(t *testing.T) {
	b := newBilling(t, everything)
	mux := http.NewServeMux()
	b.http = httptest.NewServer(mux)
	t.Cleanup(b.http.Close)
	cards, err := b.Cards(&a2a.AgentCard{SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(b.http.URL, jsonRPC)}}, honestCard(), nil)
	require.NoError(t, err)
	mux.Handle("/.well-known/", cards)
	mux.Handle("/", a2asrv.NewJSONRPCHandler(b.Handler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(b.execute)))))

	alice, bob := b.dial(b.caller(everything)), b.dial(b.caller(everything))
	cancel := &a2a.CancelTaskRequest{ID: send(t, alice, say("ask me")).ID}
	assert.ErrorIs(t, errorOf(bob.CancelTask(t.Context(), cancel)), a2a.ErrTaskNotFound)
	page, err := alice.ListTasks(t.Context(), &a2a.ListTasksRequest{})
	require.NoError(t, err)
	assert.Len(t, page.Tasks, 1)
	assert.NoError(t, errorOf(alice.CancelTask(t.Context(), cancel)))
}

func TestAStreamFlowsAndIsOneCall(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport a2a.TransportProtocol) {
		b := serve(t, transport, everything)
		var kinds []string
		for event, err := range b.dial(b.caller(everything)).SendStreamingMessage(t.Context(), say("wait")) {
			require.NoError(t, err)
			if kinds = append(kinds, fmt.Sprintf("%T", event)); len(kinds) == 1 {
				b.release <- struct{}{}
			}
		}
		assert.Equal(t, []string{"*a2a.Task", "*a2a.TaskArtifactUpdateEvent", "*a2a.TaskStatusUpdateEvent"}, kinds)
		outcomes := logged[audit.CallFinished](b, audit.EventCallFinished)
		require.Len(t, outcomes, 1)
		assert.Equal(t, audit.StatusOK, outcomes[0].Status)
	})
}

func TestAnApprovalCoversTheRepeatedRequestOnce(t *testing.T) {
	b := serve(t, jsonRPC, `"capabilities": [{"resource": "billing", "actions": ["SendMessage"], "decision": "ask"}]`)
	client := b.dial(b.caller(everything))
	var held *guard.BlockedError
	require.ErrorAs(t, errorOf(client.SendMessage(t.Context(), refund(20))), &held)
	assert.Zero(t, b.runs.Load())
	require.NoError(t, b.Guard().Operator().Answer(t.Context(), held.ApprovalID, authority.Answer{Approve: true}, "test"))

	assert.ErrorIs(t, errorOf(b.dial(b.caller(everything)).SendMessage(t.Context(), refund(20))), guard.ErrApprovalNeeded)
	send(t, client, refund(20))
	assert.ErrorIs(t, errorOf(client.SendMessage(t.Context(), refund(20))), guard.ErrApprovalNeeded)
}

func TestAFailingLogServesNothingAndShowsNoDetail(t *testing.T) {
	for event, runs := range map[string]int64{audit.EventCallDecided: 0, audit.EventCallFinished: 1} {
		b := serve(t, jsonRPC, everything)
		b.log.failOn = event
		result, err := b.dial(b.caller(everything)).SendMessage(t.Context(), say("hello"))
		assert.Nil(t, result)
		require.ErrorContains(t, err, "could not record")
		assert.NotContains(t, err.Error(), "/private")
		assert.Equal(t, runs, b.runs.Load())
	}
}

func TestMalformedRequestsReachNothing(t *testing.T) {
	b := serve(t, jsonRPC, everything)
	client, crowded := b.dial(b.caller(everything)), say("hello")
	crowded.Message.ReferenceTasks = make([]a2a.TaskID, 101)
	assert.ErrorContains(t, errorOf(client.SendMessage(t.Context(), crowded)), "limit of 100")
	assert.ErrorIs(t, errorOf(b.handler.SendMessage(t.Context(), &a2a.SendMessageRequest{})), a2a.ErrInvalidParams)
	assert.ErrorIs(t, errorOf(b.handler.SendMessage(t.Context(), message(nil))), a2a.ErrInvalidParams)
	assert.ErrorIs(t, errorOf(b.handler.CancelTask(t.Context(), &a2a.CancelTaskRequest{})), a2a.ErrInvalidParams)
	assert.ErrorIs(t, errorOf(b.handler.SendMessage(t.Context(), say("hello"))), a2a.ErrUnauthenticated)
	assert.Zero(t, b.runs.Load())
}

func TestAServerCannotJustObserve(t *testing.T) {
	_, err := a2aguard.Open(t.Context(), t.TempDir(), "billing", guard.Config{Contract: contractFor(t, nil, everything), Observe: true})
	assert.ErrorContains(t, err, "observe")
}

func TestAnAgentsOwnErrorGoesOutWhateverItsType(t *testing.T) {
	b := serve(t, jsonRPC, everything)
	_, err := b.dial(b.caller(everything)).ListTasks(t.Context(), &a2a.ListTasksRequest{PageToken: "faulty"})
	assert.ErrorIs(t, err, a2a.ErrInvalidParams)
}
