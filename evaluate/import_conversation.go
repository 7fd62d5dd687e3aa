package evaluate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// conversation turns messages into steps, and joins each result to its call.
type conversation struct {
	Trace
	now      time.Time // of the message being added, if known
	thoughts []string  // wait for the agent's next step
	system   []string

	open     openCalls // no result yet
	answered map[int]bool
}

// openCalls finds a call's step by its id, or else the oldest of that name.
type openCalls struct {
	byID   map[string]int
	byName map[string][]int // "" lists them all
}

func (o *openCalls) add(call toolCall, step int) {
	if o.byID == nil {
		o.byID, o.byName = map[string]int{}, map[string][]int{}
	}
	if call.id != "" {
		o.byID[call.id] = step
	}
	o.byName[call.name] = append(o.byName[call.name], step)
	o.byName[""] = append(o.byName[""], step)
}

func (o *openCalls) find(id, name string, closed map[int]bool) (int, bool) {
	if step, ok := o.byID[id]; ok && !closed[step] {
		return step, true
	}
	for len(o.byName[name]) > 0 {
		if step := o.byName[name][0]; !closed[step] {
			return step, true
		}
		o.byName[name] = o.byName[name][1:]
	}
	return 0, false
}

func messageList(f fields) strictjson.Value {
	for _, name := range []string{"messages", "traj", "chat_history", "history", "conversation", "contents", "input"} {
		if list := f.get(name); list.Kind() == strictjson.Array {
			return list
		}
	}
	return strictjson.Value{}
}

func isConversation(f fields) bool {
	return messageList(f).Kind() == strictjson.Array || f.has("intermediate_steps", "choices") ||
		f.has("request") && f.has("response") || isMessage(fieldsOf(firstItem(f.get("output"))))
}

// isTranscriptLine recognises a line of a Claude Code transcript.
func isTranscriptLine(f fields) bool {
	return f.has("type") && f.has("sessionId", "session_id", "leafUuid", "messageId")
}

// addDocument adds a request, a response, both, or a saved history.
func (c *conversation) addDocument(f fields) error {
	if f.has("request") && f.has("response") {
		return errors.Join(c.addDocument(f.in("request")), c.addDocument(f.in("response")))
	}
	c.AgentID = cmp.Or(c.AgentID, f.text("agent_id", "model"))
	c.system = append(c.system, contentText(f.get("system", "instructions")))
	if input := f.get("input"); input.Kind() == strictjson.String {
		c.add(message{role: roleUser, texts: []string{input.Text()}})
	}
	if err := c.addAll(messageList(f)); err != nil {
		return err
	}
	for pair := range f.get("intermediate_steps").Items() {
		c.addAgentAction(pair)
	}
	switch output := f.get("output"); {
	case isMessage(f):
		c.add(messageOf(f))
	case f.has("choices"):
		c.add(messageOf(fieldsOf(firstItem(f.get("choices")).Get("message"))))
	case output.Kind() == strictjson.String:
		c.add(message{role: roleAgent, texts: []string{output.Text()}})
	default:
		return c.addAll(output)
	}
	return nil
}

// addAgentAction adds a pair of action and observation from LangChain's AgentExecutor.
func (c *conversation) addAgentAction(pair strictjson.Value) {
	m := message{role: roleAgent}
	for part := range pair.Items() {
		if len(m.calls) > 0 {
			m.results = append(m.results, toolResult{text: part.Text()})
			break
		}
		action := fieldsOf(part)
		if action.has("kwargs") {
			action = action.in("kwargs")
		}
		m.thought = action.text("log")
		m.addCall(action)
	}
	c.add(m)
}

func (c *conversation) addAll(list strictjson.Value) error {
	number := 0
	for item := range list.Items() {
		number++
		f := fieldsOf(item)
		m := messageOf(f)
		if m.role == roleUnknown && strings.HasSuffix(f.text("type"), "_call") { // a provider's built-in tool
			m.role = roleAgent
			m.addCall(f)
		}
		if m.role == roleUnknown && !strings.HasSuffix(f.text("type"), "Event") {
			return fmt.Errorf("message %d has no known role: %w", number, ErrUnknownShape)
		}
		c.now = timeOf(f.get("created_at", "timestamp"))
		c.add(m)
	}
	return nil
}

// addLine adds a message that has a line of the file to itself.
func (c *conversation) addLine(f fields) error {
	c.now = timeOf(f.get("created_at", "timestamp"))
	if f.has("message") {
		f = f.in("message")
	}
	if isMessage(f) {
		c.add(messageOf(f))
	}
	return nil
}

func (c *conversation) add(m message) {
	switch text := m.text(); m.role {
	case roleSystem:
		c.system = append(c.system, text)
	case roleAgent:
		c.addAgentTurn(m)
		c.addResults(m.results)
	case roleUser, roleTool:
		c.addResults(m.results)
		c.addUserText(text)
	}
}

func (c *conversation) addUserText(text string) {
	switch observed, isObservation := strings.CutPrefix(text, "Observation:"); {
	case text == "":
	case isObservation && len(c.Steps) > 0: // ReAct agents hand results back in the user's role
		c.addResults([]toolResult{{text: strings.TrimSpace(observed)}})
	case c.Goal == "":
		c.Goal = text
	default:
		c.Steps = append(c.Steps, Step{Action: ActionUserMessage, Output: text, At: c.now})
	}
}

func (c *conversation) addAgentTurn(m message) {
	c.thoughts = append(c.thoughts, m.thought)
	text := m.text()
	if len(m.calls) > 0 {
		c.thoughts = append(c.thoughts, text)
	} else if text != "" {
		c.addAgentStep(Step{Action: ActionRespond, Output: text})
	}
	for _, call := range m.calls {
		c.addCall(call)
	}
}

func (c *conversation) addCall(call toolCall) int {
	step := Step{Action: cmp.Or(call.name, "unnamed_tool"), Resource: call.resource, Input: call.input}
	if qualified, ok := strings.CutPrefix(call.name, "mcp__"); ok {
		if server, tool, ok := strings.Cut(qualified, "__"); ok && tool != "" {
			step.Resource, step.Action = server, tool
		}
	}
	c.open.add(call, len(c.Steps))
	c.addAgentStep(step)
	return len(c.Steps) - 1
}

func (c *conversation) addAgentStep(step Step) {
	step.Reasoning, step.At, c.thoughts = joinTexts(c.thoughts), c.now, nil
	c.Steps = append(c.Steps, step)
}

// addResults gives each result to its call. One that has none is an observation.
func (c *conversation) addResults(results []toolResult) {
	for _, result := range results {
		if step, ok := c.open.find(result.id, result.name, c.answered); ok {
			c.answer(step, result)
		} else if result.text != "" {
			c.Steps = append(c.Steps, Step{Action: ActionObservation, Output: result.text, At: c.now})
		}
	}
}

func (c *conversation) answer(step int, result toolResult) {
	if c.answered == nil {
		c.answered = map[int]bool{}
	}
	c.answered[step] = true
	c.Steps[step].Output, c.Steps[step].Failed = result.text, result.failed || c.Steps[step].Failed
}

func (c *conversation) trace() Trace {
	c.Instructions = joinTexts(c.system)
	return c.Trace
}

func joinTexts(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
