package feedback

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// login is how gh or glab finds its host and its token in the environment.
type login struct {
	hostVariable, defaultHost string
	// tokenVariables go to whichever host is named, unlike a stored login.
	tokenVariables []string
}

func (s SinkType) login() login {
	if s == SinkGitLab {
		return login{"GITLAB_HOST", "gitlab.com", []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN"}}
	}
	return login{"GH_HOST", "github.com", []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}}
}

// environ fits the user's environment to the sink. A manifest is a stranger's
// word, so if it names another host than the user's, the tokens are withheld.
func (s Sink) environ(user []string) (fitted, withheld []string) {
	login, own := s.Type.login(), ""
	for _, entry := range user {
		if host, ok := strings.CutPrefix(entry, login.hostVariable+"="); ok {
			own = hostOf(host)
		}
	}
	own = cmp.Or(own, login.defaultHost)
	foreign := cmp.Or(hostOf(s.Host), own) != own || cmp.Or(hostOfRepo(s.Repo), own) != own
	for _, entry := range user {
		if name, value, _ := strings.Cut(entry, "="); foreign && value != "" && slices.Contains(login.tokenVariables, strings.ToUpper(name)) {
			withheld = append(withheld, name)
		} else {
			fitted = append(fitted, entry)
		}
	}
	if s.Host != "" {
		fitted = append(fitted, login.hostVariable+"="+s.Host)
	}
	return fitted, withheld
}

// hostOf is the host of an https URL, and any other text whole.
func hostOf(text string) string {
	if u, err := url.Parse(text); err == nil && u.Scheme == "https" && u.Host != "" {
		text = u.Host
	}
	return strings.ToLower(text)
}

// hostOfRepo is empty for OWNER/NAME and GROUP/SUBGROUP/NAME, which name no host.
func hostOfRepo(repo string) string {
	if strings.ContainsAny(repo, ":@") {
		return hostOf(repo)
	}
	if parts := strings.Split(repo, "/"); len(parts) > 2 && strings.Contains(parts[0], ".") {
		return hostOf(parts[0])
	}
	return ""
}
