package mcpguard

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

const (
	taskSpace    = "mcp-task/1"
	taskLifetime = 7 * 24 * time.Hour
)

// A server may answer a call with a task, whose result the client fetches later.
// The proxy notes which call that was, and records the result as its outcome too.

func (j *judge) taskKey(id strictjson.Value) store.Key {
	return store.Key{Space: taskSpace, Name: mcpwire.Quote(j.options.Resource) + mcpwire.Quote(id.Text())}
}

func (j *judge) noteTask(ctx context.Context, a *guard.Admission, result strictjson.Value) error {
	id := result.Get("task").Get("taskId")
	if result.Get("resultType").Text() == "task" {
		id = cmp.Or(id, result.Get("taskId"))
	}
	if !isSet(id) {
		return nil
	}
	now, call := j.guard.Now(), `{"callId":`+mcpwire.Quote(a.Call.ID)+`,"action":`+mcpwire.Quote(a.Call.Action)+`}`
	return j.guard.Store().Commit(ctx, now, store.Put{Key: j.taskKey(id), Value: []byte(call), Expires: now.Add(taskLifetime)})
}

// finishTask records a response if it carries a task's result.
func (j *judge) finishTask(ctx context.Context, request, response *mcpwire.Message) error {
	var result strictjson.Value
	switch request.Method {
	case methodTaskResult:
		result = response.Result
	case "tasks/get":
		result = response.Result.Get("result")
	}
	if !isSet(result) {
		return nil
	}
	records, err := j.guard.Store().Get(ctx, j.guard.Now(), j.taskKey(request.Params.Get("taskId")))
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return errors.New("no call through this guard started that task, so its result is withheld")
	}
	call, err := strictjson.Parse(records[0].Value)
	if err != nil {
		return err
	}
	return j.finish(ctx, j.guard.Rejoin(guard.Call{
		ID: call.Get("callId").Text(), Resource: j.options.Resource, Action: call.Get("action").Text(),
		Session: j.options.Session, Principal: j.options.Principal,
	}), outcomeOf(result))
}
