package a2aguard

import (
	"context"
	"iter"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// handler does not embed next, so a method that a2a-go adds fails to compile
// until it is judged too.
type handler struct {
	*Server
	next a2asrv.RequestHandler
}

func (h *handler) SendMessage(ctx context.Context, params *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	return h.unary(ctx, params, func(ctx context.Context, caller owner) (a2a.SendMessageResult, error) {
		return h.next.SendMessage(ctx, caller.inContext(params))
	})
}

func (h *handler) SendStreamingMessage(ctx context.Context, params *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return h.stream(ctx, params, func(ctx context.Context, caller owner) iter.Seq2[a2a.Event, error] {
		return h.next.SendStreamingMessage(ctx, caller.inContext(params))
	})
}

func (h *handler) SubscribeToTask(ctx context.Context, params *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return h.stream(ctx, params, func(ctx context.Context, _ owner) iter.Seq2[a2a.Event, error] {
		return h.next.SubscribeToTask(ctx, params)
	})
}

func (h *handler) ListTasks(ctx context.Context, params *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	return h.unary(ctx, params, func(ctx context.Context, caller owner) (*a2a.ListTasksResponse, error) {
		page, err := h.next.ListTasks(ctx, params)
		if err != nil {
			return nil, err
		}
		own := *page
		own.Tasks = slices.DeleteFunc(slices.Clone(page.Tasks), func(task *a2a.Task) bool { return !caller.owns(task.ContextID) })
		if len(own.Tasks) < len(page.Tasks) { // the store counted other callers' tasks too
			own.TotalSize = len(own.Tasks)
		}
		return &own, nil
	})
}

func (h *handler) DeleteTaskPushConfig(ctx context.Context, params *a2a.DeleteTaskPushConfigRequest) error {
	return h.judge(ctx, params, func(ctx context.Context, _ owner) ([]byte, error) {
		return nil, h.next.DeleteTaskPushConfig(ctx, params)
	})
}

func (h *handler) GetTask(ctx context.Context, params *a2a.GetTaskRequest) (*a2a.Task, error) {
	return h.unary(ctx, params, func(ctx context.Context, _ owner) (*a2a.Task, error) {
		return h.next.GetTask(ctx, params)
	})
}

func (h *handler) CancelTask(ctx context.Context, params *a2a.CancelTaskRequest) (*a2a.Task, error) {
	return h.unary(ctx, params, func(ctx context.Context, _ owner) (*a2a.Task, error) {
		return h.next.CancelTask(ctx, params)
	})
}

func (h *handler) CreateTaskPushConfig(ctx context.Context, params *a2a.PushConfig) (*a2a.PushConfig, error) {
	return h.unary(ctx, params, func(ctx context.Context, _ owner) (*a2a.PushConfig, error) {
		return h.next.CreateTaskPushConfig(ctx, params)
	})
}

func (h *handler) GetTaskPushConfig(ctx context.Context, params *a2a.GetTaskPushConfigRequest) (*a2a.PushConfig, error) {
	return h.unary(ctx, params, func(ctx context.Context, _ owner) (*a2a.PushConfig, error) {
		return h.next.GetTaskPushConfig(ctx, params)
	})
}

func (h *handler) ListTaskPushConfigs(ctx context.Context, params *a2a.ListTaskPushConfigRequest) (*a2a.ListTaskPushConfigResponse, error) {
	return h.unary(ctx, params, func(ctx context.Context, _ owner) (*a2a.ListTaskPushConfigResponse, error) {
		return h.next.ListTaskPushConfigs(ctx, params)
	})
}

func (h *handler) GetExtendedAgentCard(ctx context.Context, params *a2a.GetExtendedAgentCardRequest) (*a2a.AgentCard, error) {
	return h.unary(ctx, params, func(ctx context.Context, _ owner) (*a2a.AgentCard, error) {
		return h.next.GetExtendedAgentCard(ctx, params)
	})
}
