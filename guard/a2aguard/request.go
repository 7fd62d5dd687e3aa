package a2aguard

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// request is an A2A request as contracts see it and proofs cover it. What is empty
// is left out, so a grant with a "where" admits only the members that it names.
// Message ids are left out so that an approval fits the repeated request.
type request struct {
	action string

	Tenant         string       `json:"tenant,omitempty"`
	TaskID         a2a.TaskID   `json:"taskId,omitempty"`
	ContextID      string       `json:"contextId,omitempty"`
	ReferenceTasks []a2a.TaskID `json:"referenceTaskIds,omitempty"`

	Role         a2a.MessageRole  `json:"role,omitzero"` // unless it is the user
	Text         []a2a.Text       `json:"text,omitempty"`
	Data         []any            `json:"data,omitempty"`
	URL          []a2a.URL        `json:"url,omitempty"`
	Raw          [][]byte         `json:"raw,omitempty"`
	Filename     []string         `json:"filename,omitempty"`
	MediaType    []string         `json:"mediaType,omitempty"`
	PartMetadata []map[string]any `json:"partMetadata,omitempty"`
	Metadata     map[string]any   `json:"metadata,omitempty"`
	Extensions   []string         `json:"extensions,omitempty"`

	RequestMetadata map[string]any `json:"requestMetadata,omitempty"`
	PushID          string         `json:"pushId,omitempty"`
	PushURL         string         `json:"pushUrl,omitempty"`
}

// describe reads the parameters of any A2A method. A message is one action whether
// or not it streams, so that no rule is got round by streaming.
func describe(params any) (request, error) {
	switch p := params.(type) {
	case *a2a.SendMessageRequest:
		return describeMessage(p)
	case *a2a.GetTaskRequest:
		return request{action: "GetTask", Tenant: p.Tenant, TaskID: p.ID}.aboutTask()
	case *a2a.CancelTaskRequest:
		return request{action: "CancelTask", Tenant: p.Tenant, TaskID: p.ID, RequestMetadata: p.Metadata}.aboutTask()
	case *a2a.SubscribeToTaskRequest:
		return request{action: "SubscribeToTask", Tenant: p.Tenant, TaskID: p.ID}.aboutTask()
	case *a2a.ListTasksRequest:
		return request{action: "ListTasks", Tenant: p.Tenant, ContextID: p.ContextID}, nil
	case *a2a.PushConfig:
		return request{action: "CreateTaskPushNotificationConfig", Tenant: p.Tenant, TaskID: p.TaskID, PushID: p.ID, PushURL: p.URL}.aboutTask()
	case *a2a.GetTaskPushConfigRequest:
		return request{action: "GetTaskPushNotificationConfig", Tenant: p.Tenant, TaskID: p.TaskID, PushID: p.ID}.aboutTask()
	case *a2a.ListTaskPushConfigRequest:
		return request{action: "ListTaskPushNotificationConfigs", Tenant: p.Tenant, TaskID: p.TaskID}.aboutTask()
	case *a2a.DeleteTaskPushConfigRequest:
		return request{action: "DeleteTaskPushNotificationConfig", Tenant: p.Tenant, TaskID: p.TaskID, PushID: p.ID}.aboutTask()
	case *a2a.GetExtendedAgentCardRequest:
		return request{action: "GetExtendedAgentCard", Tenant: p.Tenant}, nil
	}
	return request{}, fmt.Errorf("%w: %T", a2a.ErrUnsupportedOperation, params)
}

func (r request) aboutTask() (request, error) {
	if r.TaskID == "" {
		return r, fmt.Errorf("%w: %s needs a task's id", a2a.ErrInvalidParams, r.action)
	}
	return r, nil
}

func describeMessage(p *a2a.SendMessageRequest) (request, error) {
	m := p.Message
	if m == nil || slices.Contains(m.Parts, nil) {
		return request{}, fmt.Errorf("%w: the message, or a part of it, is null", a2a.ErrInvalidParams)
	}
	r := request{
		action: "SendMessage", Tenant: p.Tenant, TaskID: m.TaskID, ContextID: m.ContextID, ReferenceTasks: m.ReferenceTasks,
		Metadata: m.Metadata, Extensions: m.Extensions, RequestMetadata: p.Metadata,
	}
	if m.Role != a2a.MessageRoleUser {
		r.Role = m.Role
	}
	if p.Config != nil && p.Config.PushConfig != nil {
		r.PushID, r.PushURL = p.Config.PushConfig.ID, p.Config.PushConfig.URL
	}
	for _, part := range m.Parts {
		r.add(part)
	}
	return r, nil
}

func (r *request) add(part *a2a.Part) {
	switch content := part.Content.(type) {
	case a2a.Text:
		r.Text = append(r.Text, content)
	case a2a.Data:
		r.Data = append(r.Data, content.Value)
	case a2a.URL:
		r.URL = append(r.URL, content)
	case a2a.Raw:
		r.Raw = append(r.Raw, content)
	}
	if part.Filename != "" {
		r.Filename = append(r.Filename, part.Filename)
	}
	if part.MediaType != "" {
		r.MediaType = append(r.MediaType, part.MediaType)
	}
	if len(part.Metadata) > 0 {
		r.PartMetadata = append(r.PartMetadata, part.Metadata)
	}
}

func (r request) arguments() (jsontext.Value, error) {
	data, err := json.Marshal(r, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", a2a.ErrInvalidParams, err)
	}
	return data, nil
}

// tasks are all that the request names.
func (r request) tasks() []a2a.TaskID {
	if r.TaskID == "" {
		return r.ReferenceTasks
	}
	return append([]a2a.TaskID{r.TaskID}, r.ReferenceTasks...)
}
