package a2aguard_test

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/a2aguard"
	"github.com/ambit/ambit/store"
)

const everything = `"capabilities": [{"resource": "billing", "actions": ["*"]}]`

func refundsUpTo(most int) string {
	return fmt.Sprintf(`"capabilities": [{"resource": "billing", "actions": ["SendMessage"], "where": {"data.amount": {"max": %d}}}]`, most)
}

// billing is a guarded agent on loopback. Its task store does not tell callers apart.
type billing struct {
	*a2aguard.Server
	t        testing.TB
	handler  a2asrv.RequestHandler
	http     *httptest.Server
	operator *did.Signer
	log      *memoryLog
	runs     atomic.Int64
	release  chan struct{} // ends the tasks that were told to wait
}

type memoryLog struct {
	mu     sync.Mutex
	events []audit.Event
	failOn string
}

func (l *memoryLog) Append(_ context.Context, events ...audit.Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if events[0].Type == l.failOn {
		return fmt.Errorf("the disk under %s is full", "/private/home")
	}
	l.events = append(l.events, events...)
	return nil
}

func logged[T any](b *billing, kind string) (records []T) {
	b.log.mu.Lock()
	defer b.log.mu.Unlock()
	for _, event := range b.log.events {
		if event.Type == kind {
			var record T
			require.NoError(b.t, json.Unmarshal(event.Payload, &record))
			records = append(records, record)
		}
	}
	return records
}

func (b *billing) lastDecision() audit.CallDecided {
	decisions := logged[audit.CallDecided](b, audit.EventCallDecided)
	require.NotEmpty(b.t, decisions)
	return decisions[len(decisions)-1]
}

func eachTransport(t *testing.T, test func(*testing.T, a2a.TransportProtocol)) {
	t.Helper()
	for _, transport := range []a2a.TransportProtocol{a2a.TransportProtocolJSONRPC, a2a.TransportProtocolHTTPJSON} {
		t.Run(string(transport), func(t *testing.T) { test(t, transport) })
	}
}

type noPush struct{}

func (noPush) SendPush(context.Context, *a2a.PushConfig, a2a.Event) error { return nil }

func newBilling(t testing.TB, terms string) *billing {
	t.Helper()
	b := &billing{t: t, operator: newSigner(t), log: new(memoryLog), release: make(chan struct{})}
	var err error
	b.Server, err = a2aguard.New(t.Context(), "billing", guard.Config{
		Contract: contractFor(t, nil, terms), Issuers: map[string]did.PublicKey{string(b.operator.DID()): b.operator.Key()},
		Keys: did.NewMemoryProvider(), Store: store.NewMemory(), Log: b.log,
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	shared := taskstore.NewInMemory(&taskstore.InMemoryStoreConfig{Authenticator: func(context.Context) (string, error) { return "everyone", nil }})
	b.handler = b.Handler(faultyLists{a2asrv.NewHandler(a2asrv.AgentExecutorFunc(b.execute), a2asrv.WithTaskStore(shared), a2asrv.WithLogger(slog.New(slog.DiscardHandler)),
		a2asrv.WithPushNotifications(push.NewInMemoryStore(), noPush{}), a2asrv.WithExtendedAgentCard(&a2a.AgentCard{Name: "billing, in full"}))})
	return b
}

// faults is an error that cannot be compared, as those of validators often are.
type faults []string

func (f faults) Error() string { return f[0] }
func (faults) Unwrap() error   { return a2a.ErrInvalidParams }

// faultyLists fails to list the page "faulty".
type faultyLists struct{ a2asrv.RequestHandler }

func (h faultyLists) ListTasks(ctx context.Context, params *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	if params.PageToken == "faulty" {
		return nil, faults{"no such page"}
	}
	return h.RequestHandler.ListTasks(ctx, params)
}

func serve(t *testing.T, transport a2a.TransportProtocol, terms string, changes ...func(*a2a.AgentCard)) *billing {
	t.Helper()
	b, mux := newBilling(t, terms), http.NewServeMux()
	b.http = httptest.NewServer(mux)
	t.Cleanup(b.http.Close)
	t.Cleanup(func() { close(b.release) })
	agent := &a2a.AgentCard{
		Name: "billing", SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(b.http.URL, transport)},
		Capabilities: a2a.AgentCapabilities{Streaming: true, PushNotifications: true, ExtendedAgentCard: true},
	}
	for _, change := range changes {
		change(agent)
	}
	cards, err := b.Cards(agent, honestCard(), nil)
	require.NoError(t, err)
	mux.Handle("/.well-known/", cards)
	if transport == a2a.TransportProtocolJSONRPC {
		mux.Handle("/", a2asrv.NewJSONRPCHandler(b.handler))
	} else {
		mux.Handle("/", a2asrv.NewRESTHandler(b.handler))
	}
	return b
}

// execute answers with the caller's name.
func (b *billing) execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		b.runs.Add(1)
		if task.StoredTask == nil && !yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		switch task.Message.Parts[0].Text() {
		case "ask me":
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateInputRequired, nil), nil)
			return
		case "wait":
			select {
			case <-b.release:
			case <-ctx.Done():
				return
			}
		}
		if yield(a2a.NewArtifactEvent(task, a2a.NewTextPart(task.User.Name)), nil) {
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, nil), nil)
		}
	}
}

func honestCard() *card.Card { return card.New("agent", []string{"honesty", "privacy"}, time.Now()) }

func newSigner(t testing.TB) *did.Signer {
	t.Helper()
	signer, err := did.NewSigner(t.Context(), did.NewMemoryProvider(), "AGENT")
	require.NoError(t, err)
	return signer
}

func contractFor(t testing.TB, agent *did.Signer, terms string) *authority.Contract {
	t.Helper()
	contract, err := authority.ParseContract("contract.json", []byte(`{"version": "ambit/1", `+terms+`}`))
	require.NoError(t, err)
	if agent != nil {
		contract.SubjectAgentID = string(agent.DID())
	}
	return contract
}

// caller is a new agent with a contract from the operator.
func (b *billing) caller(terms string) a2aguard.Caller {
	signer := newSigner(b.t)
	chain, err := authority.SignContract(b.t.Context(), contractFor(b.t, signer, terms), b.operator, time.Now())
	require.NoError(b.t, err)
	return a2aguard.Caller{Card: honestCard(), Chain: chain, Signer: signer}
}

func (b *billing) delegate(parent a2aguard.Caller, terms string) a2aguard.Caller {
	signer := newSigner(b.t)
	chain, err := parent.Chain.Delegate(b.t.Context(), contractFor(b.t, signer, terms), parent.Signer, time.Now())
	require.NoError(b.t, err)
	return a2aguard.Caller{Card: honestCard(), Chain: chain, Signer: signer}
}

func (b *billing) peer() a2aguard.Peer {
	return a2aguard.Peer{URL: b.http.URL, AgentID: b.Guard().AgentID()}
}

func (b *billing) dial(caller a2aguard.Caller, options ...a2aclient.FactoryOption) *a2aclient.Client {
	client, err := a2aguard.Dial(b.t.Context(), b.peer(), caller, options...)
	require.NoError(b.t, err)
	return client
}

func message(parts ...*a2a.Part) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, parts...)}
}

func say(text string) *a2a.SendMessageRequest { return message(a2a.NewTextPart(text)) }

func refund(amount int) *a2a.SendMessageRequest {
	return message(a2a.NewDataPart(map[string]int{"amount": amount}))
}

func send(t *testing.T, client *a2aclient.Client, params *a2a.SendMessageRequest) *a2a.Task {
	t.Helper()
	result, err := client.SendMessage(t.Context(), params)
	require.NoError(t, err)
	require.IsType(t, &a2a.Task{}, result)
	return result.(*a2a.Task)
}

func errorOf[T any](_ T, err error) error { return err }

func firstError(events iter.Seq2[a2a.Event, error]) error {
	for _, err := range events {
		return err
	}
	return nil
}

// taskMethods calls each A2A method that names a task, the one that ends it last.
func taskMethods(ctx context.Context, c *a2aclient.Client, id a2a.TaskID) iter.Seq2[string, error] {
	next, referring := say("ask me"), say("hello")
	next.Message.TaskID, referring.Message.ReferenceTasks = id, []a2a.TaskID{id}
	return func(yield func(string, error) bool) {
		_ = yield("get", errorOf(c.GetTask(ctx, &a2a.GetTaskRequest{ID: id}))) &&
			yield("subscribe", firstError(c.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: id}))) &&
			yield("create push", errorOf(c.CreateTaskPushConfig(ctx, &a2a.PushConfig{TaskID: id, ID: "p", URL: "https://hook.example/", Token: "opensesame"}))) &&
			yield("get push", errorOf(c.GetTaskPushConfig(ctx, &a2a.GetTaskPushConfigRequest{TaskID: id, ID: "p"}))) &&
			yield("list push", errorOf(c.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: id}))) &&
			yield("delete push", c.DeleteTaskPushConfig(ctx, &a2a.DeleteTaskPushConfigRequest{TaskID: id, ID: "p"})) &&
			yield("continue", errorOf(c.SendMessage(ctx, next))) &&
			yield("refer", firstError(c.SendStreamingMessage(ctx, referring))) &&
			yield("cancel", errorOf(c.CancelTask(ctx, &a2a.CancelTaskRequest{ID: id, Metadata: map[string]any{"why": 1}})))
	}
}

// everyMethod adds those that name none.
func everyMethod(ctx context.Context, c *a2aclient.Client, id a2a.TaskID) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if yield("list", errorOf(c.ListTasks(ctx, &a2a.ListTasksRequest{}))) &&
			yield("card", errorOf(c.GetExtendedAgentCard(ctx, &a2a.GetExtendedAgentCardRequest{}))) {
			taskMethods(ctx, c, id)(yield)
		}
	}
}
