package feedback

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
)

// errNotSent marks a failure that came before any request to create an issue.
var errNotSent = errors.New("nothing was sent")

// program is the command through which a remote sink is reached, with the user's own login.
func (s SinkType) program() string {
	return map[SinkType]string{SinkGitHub: "gh", SinkGitLab: "glab"}[s]
}

// tracker is one repository's issues, through gh or glab. No shell is involved.
type tracker struct {
	sink    Sink
	timeout time.Duration
}

func (t tracker) create(ctx context.Context, issue Issue) (url string, err error) {
	label := cmp.Or(t.sink.Label, DefaultLabel)
	args := []string{"issue", "create", "--repo", t.sink.Repo, "--label", label, "--title", issue.Title, "--body", issue.Body}
	if t.sink.Type == SinkGitLab {
		args = []string{"issue", "create", "--repo", t.sink.Repo, "--title", issue.Title, "--description", issue.Body, "--label", label, "--yes"}
	}
	printed, err := t.run(ctx, args...)
	if err != nil {
		return "", err
	}
	for _, word := range slices.Backward(strings.Fields(string(printed))) {
		if strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://") {
			return word, nil
		}
	}
	return "", fmt.Errorf("%s printed no URL", t.sink.Type.program())
}

// find returns the URL of the issue that holds a report, or "" if there is none.
func (t tracker) find(ctx context.Context, id string) (url string, err error) {
	list := []string{"issue", "list", "--repo", t.sink.Repo}
	queries := [][]string{{"--search=" + id, "--all", "--per-page", "100", "--output", "json"}}
	if t.sink.Type == SinkGitHub {
		// GitHub's search lags, so the newest issues are read as well.
		list = append(list, "--state", "all", "--limit", "100", "--json", "url,body")
		queries = [][]string{{"--search", `"` + id + `" in:body`}, nil}
	}
	for _, query := range queries {
		printed, err := t.run(ctx, slices.Concat(list, query)...)
		if err != nil {
			return "", err
		}
		var issues []listedIssue
		if err := strictjson.Unmarshal(printed, &issues); err != nil {
			return "", fmt.Errorf("%s printed no list of issues: %w", t.sink.Type.program(), err)
		}
		for _, issue := range issues {
			if strings.Contains(issue.text(), idLine(id)) && issue.url() != "" {
				return issue.url(), nil
			}
		}
	}
	return "", nil
}

// listedIssue is an issue as gh or glab lists it.
type listedIssue struct {
	URL         string `json:"url"`
	Body        string `json:"body"`
	WebURL      string `json:"web_url"`
	Description string `json:"description"`
}

func (i listedIssue) url() string  { return cmp.Or(i.WebURL, i.URL) }
func (i listedIssue) text() string { return cmp.Or(i.Description, i.Body) }

func (t tracker) run(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	program := t.sink.Type.program()
	command := exec.CommandContext(ctx, program, args...)
	var withheld []string
	command.Env, withheld = t.sink.environ(command.Environ())
	var printed, complaint bytes.Buffer
	command.Stdout, command.Stderr, command.WaitDelay = &printed, &complaint, time.Second
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	err := command.Wait()
	if err == nil {
		return printed.Bytes(), nil
	}
	said := safetext.Line(safetext.Shorten(secrets.Redact(strings.TrimSpace(complaint.String())), 500))
	err = fmt.Errorf("%s %s %s: %w: %s", program, args[0], args[1], cmp.Or(ctx.Err(), err), cmp.Or(said, "no message"))
	if len(withheld) > 0 {
		err = fmt.Errorf("%w\n%s was withheld, since the manifest names another host than yours; if the token is for that host, set %s to it",
			err, strings.Join(withheld, " and "), t.sink.Type.login().hostVariable)
	}
	const notLoggedIn = 4 // see "gh help exit-codes"
	if t.sink.Type == SinkGitHub && command.ProcessState.ExitCode() == notLoggedIn {
		return nil, fmt.Errorf("%w: %w", errNotSent, err)
	}
	return nil, err
}
