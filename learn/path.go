package learn

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A segment of a plain relative path is neither hidden nor "..", in any spelling.
const segment = `\w[^/\\:%]*`

var plainRelative = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A` + segment + `(?:/` + segment + `)*\z`)
})

// readPath gives the folder to grant for a path. Of a relative one, whose start
// is unknown, that is the first segment, or nothing for a file's bare name.
func readPath(text string, r role, s stakes) (shape, string) {
	if strings.HasPrefix(text, "/") {
		clean := path.Clean(text)
		if clean != strings.TrimSuffix(text, "/") || strings.ContainsAny(text, `*%\$`) || strings.ContainsFunc(text, unicode.IsControl) ||
			strings.TrimSpace(text) != text || isShared(clean) {
			return literal, ""
		}
		if folder := path.Dir(clean); strings.LastIndexByte(path.Base(clean), '.') > 0 && !isShared(folder) {
			return absolutePath, folder
		}
		return absolutePath, clean
	}
	if r != location || !plainRelative().MatchString(text) {
		return literal, ""
	}
	if top, _, nested := strings.Cut(text, "/"); nested {
		return relativePath, top
	} else if s == grave {
		return literal, ""
	}
	return relativePath, ""
}

// isShared reports whether a folder holds much besides one job's files: the
// root, a folder of the system, or a user's home and its settings.
func isShared(folder string) bool {
	switch path.Dir(folder) {
	case "/home", "/Users", "/var", "/usr", "/private", "/mnt", "/Volumes", "/proc":
		return true
	}
	return strings.HasPrefix(path.Base(folder), ".") || slices.Contains([]string{
		"/", "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/mnt", "/opt", "/private", "/proc", "/root", "/run", "/sbin", "/srv",
		"/sys", "/tmp", "/usr", "/var", "/Library", "/System", "/Users", "/Volumes",
	}, folder)
}

// compactFolders replaces several siblings with their parent, and drops what lies in another entry.
func compactFolders(folders set, s stakes) set {
	several := 3
	if s == reads {
		several = 2
	}
	for {
		folders = outermost(folders)
		siblings, before := set{}, len(folders)
		for folder := range folders {
			siblings[path.Dir(folder)]++
		}
		for parent, n := range siblings {
			if n >= several && strings.Count(parent, "/") > 1 && !isShared(parent) {
				folders.add(parent)
			}
		}
		if len(folders) == before {
			return folders
		}
	}
}

func outermost(folders set) set {
	kept := set{}
	for folder := range folders {
		above := path.Dir(folder)
		for above != "/" && folders[above] == 0 {
			above = path.Dir(above)
		}
		if above == "/" {
			kept[folder] = 1
		}
	}
	return kept
}

func relativePathPattern(tops set) string {
	var choices []string
	folders := tops.sorted()
	if folders[0] == "" {
		choices, folders = append(choices, segment), folders[1:]
	}
	if len(folders) > 0 {
		choices = append(choices, anyOf(folders)+`(?:/`+segment+`)+`)
	}
	return strings.Join(choices, "|")
}
