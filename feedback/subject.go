package feedback

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"
)

// ValidateSubject reports why uri cannot name a tool.
func ValidateSubject(uri string) error {
	scheme, rest, _ := strings.Cut(withoutFragment(uri), ":")
	switch {
	case !slices.Contains([]string{"pkg", "http", "https", "mcp", "afp"}, scheme):
		return errors.New("want a URI with the scheme pkg, http, https, mcp or afp")
	case strings.Trim(rest, "/ \t\r\n") == "":
		return errors.New("nothing follows the scheme")
	case scheme == "pkg":
		if _, ok := packageOf(uri); !ok {
			return errors.New("want a package URL such as pkg:npm/eslint@9.2.0")
		}
	}
	return nil
}

// Owns reports whether a manifest with the subject owner may receive reports
// about subject: the same package in any version, a URL at or below the owner's,
// or the same afp: name. A fragment names a sub-tool and does not count.
func Owns(owner, subject string) bool {
	scheme, _, _ := strings.Cut(owner, ":")
	if ValidateSubject(owner) != nil || ValidateSubject(subject) != nil || !strings.HasPrefix(subject, scheme+":") {
		return false
	}
	if scheme == "pkg" || scheme == "afp" {
		return toolOf(owner) == toolOf(subject)
	}
	root, ok := locate(owner)
	place, alsoOK := locate(subject)
	return ok && alsoOK && len(place) >= len(root) && slices.Equal(root, place[:len(root)])
}

// toolOf spells a valid subject in one way, without version, query or fragment.
func toolOf(uri string) string {
	if name, ok := packageOf(uri); ok {
		return name
	}
	if place, ok := locate(uri); ok {
		scheme, _, _ := strings.Cut(uri, ":")
		return scheme + "://" + strings.Join(place, "/")
	}
	return withoutFragment(uri)
}

func withoutFragment(uri string) string {
	uri, _, _ = strings.Cut(uri, "#")
	return uri
}

// packageOf keeps of a package URL what tells one package from another. The same
// name in another registry is another package.
func packageOf(uri string) (string, bool) {
	p, err := packageurl.FromString(withoutFragment(uri))
	if err != nil {
		return "", false
	}
	p.Version = ""
	p.Qualifiers = slices.DeleteFunc(p.Qualifiers, func(q packageurl.Qualifier) bool { return q.Key != "repository_url" })
	return p.ToString(), true
}

// locate returns a URL's host and port, then the segments of its resolved path.
// It fails for a path that servers would resolve in different ways.
func locate(uri string) (place []string, ok bool) {
	u, err := url.Parse(withoutFragment(uri))
	if err != nil || u.Host == "" || u.Scheme == "afp" {
		return nil, false
	}
	place = []string{strings.ToLower(u.Host)}
	for escaped := range strings.SplitSeq(u.EscapedPath(), "/") {
		segment, _ := url.PathUnescape(escaped) // EscapedPath is well formed
		switch {
		case segment == ".." && strings.Contains(u.EscapedPath(), "//"):
			return nil, false
		case segment == "..":
			place = place[:max(1, len(place)-1)]
		case strings.Contains(segment, "..") && strings.ContainsAny(segment, `/\;`):
			return nil, false
		case segment != "" && segment != ".":
			place = append(place, url.PathEscape(segment))
		}
	}
	return place, true
}

// versionOf is the version in a package URL, if any.
func versionOf(uri string) string {
	p, _ := packageurl.FromString(withoutFragment(uri)) // empty for other subjects
	return p.Version
}
