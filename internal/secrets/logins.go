package secrets

import "strings"

// userPassword matches the password after a colon in scheme://user:password@host
// and "-u user:password".
func userPassword(text string, colon int) Match {
	if !bare.at(text, colon+1) {
		return Match{}
	}
	if strings.HasPrefix(text[colon:], "://") {
		return urlToken(text, colon+len("://"))
	}
	user := colon
	for nameByte.at(text, user-1) || user > 0 && (text[user-1] == '%' || text[user-1] == '@' || text[user-1] == '+') {
		user--
	}
	if strings.HasSuffix(text[:user], "://") {
		return urlPassword(text, colon+1)
	}
	if user == colon {
		return Match{}
	}
	before := text[:user]
	if strings.HasPrefix(text[user:colon], "-u") && strings.HasSuffix(before, "curl ") {
		return loginPassword(text, user+len("-u"), colon, "")
	}
	if quote.at(text, user-1) {
		before = strings.TrimRight(text[:user-1], `\`)
	}
	if flag := nameByte.spanBack(before, len(before)-1, 16); (blank|plusOrEquals).at(before, len(before)-1) && isUserFlag(before[flag:len(before)-1]) {
		return loginPassword(text, user, colon, text[len(before):user])
	}
	return Match{}
}

func isUserFlag(flag string) bool {
	switch flag {
	case "-u", "-U", "-su", "-sSu", "--user", "--proxy-user", "--auth", "--creds":
		return true
	}
	return false
}

func loginPassword(text string, user, colon int, opening string) Match {
	endAt := func(limit int) int { return bare.span(text, colon+1, limit) }
	if opening != "" {
		endAt = func(limit int) int { return endOfQuoted(text, colon+1, limit, opening) }
	}
	if !isLogin(text[user:colon], text[colon+1:endAt(window)]) {
		return Match{}
	}
	return Match{"password in a command", colon + 1, endAt(len(text))}
}

// isLogin tells user:password from user:group, a URL and a format for date -u.
func isLogin(user, password string) bool {
	return !isPlaceholder(password) && !strings.HasPrefix(password, "//") && !strings.HasPrefix(user, "+") &&
		digit.span(user, 0, window) < len(user) && (user != password || user == "admin")
}

// urlToken matches a token that stands alone before the host, as git takes one.
func urlToken(text string, start int) Match {
	end := urlSafe.span(text, start, 2*window)
	if user := text[start:end]; len(user) < 20 || !strings.HasPrefix(text[end:], "@") || isBlanked(user) || isWords(user) || isPhrase(user) {
		return Match{}
	}
	return Match{"token in a URL", start, end}
}

// urlPassword matches up to the last "@" before the host. People leave "@", "/"
// and "#" unescaped in passwords, so only a port number is taken to start a path.
func urlPassword(text string, start int) Match {
	if port := digit.span(text, start, 5); port > start && (port == len(text) || strings.IndexByte("/?#,", text[port]) >= 0) {
		return Match{}
	}
	end := start
	for i := start; bare.at(text, i) && !strings.HasPrefix(text[i:], "://"); i++ {
		if text[i] == '@' {
			end = i
		} else if end > start && (text[i] == '/' || text[i] == '?' || text[i] == ',') {
			break
		}
	}
	if isPlaceholder(text[start:end]) {
		return Match{}
	}
	return Match{"password in a URL", start, end}
}

// dataSourcePassword matches the password in user:password@tcp(host).
func dataSourcePassword(text string, at int) Match {
	login := bare.spanBack(text, at, window)
	_, password, _ := strings.Cut(text[login:at], ":")
	if isPlaceholder(password) {
		return Match{}
	}
	return Match{"password in a URL", at - len(password), at}
}

// oraclePassword matches the password in jdbc:oracle:thin:user/password@host.
func oraclePassword(text string, at int) Match {
	source := text[at:bare.span(text, at, window)]
	login, _, hasHost := strings.Cut(source, "@")
	_, password, _ := strings.Cut(login, "/")
	if !hasHost || isPlaceholder(password) {
		return Match{}
	}
	return Match{"password in a URL", at + len(login) - len(password), at + len(login)}
}

// longFlag matches the value in "--password value".
func longFlag(text string, space int) Match {
	end := urlSafe.span(text, space+1, window)
	if !blank.at(text, end) {
		return Match{}
	}
	r, start := roleOfFlag(text[space+1:end]), blank.span(text, end, 8)
	if r == ordinary || dash.at(text, start) {
		return Match{}
	}
	m := valueAt(text, start, r, tight)
	if m.Start == start && isAboutFlag(text[m.Start:m.End]) {
		return Match{}
	}
	return m
}

func roleOfFlag(flag string) role {
	if !strings.HasPrefix(flag, "--") || strings.HasPrefix(flag, "--no-") || strings.HasPrefix(flag, "--ask-") ||
		urlSafe.span(flag, 0, window) < len(flag) {
		return ordinary
	}
	return roleOf(flag)
}

// isAboutFlag reports whether the word after a flag belongs to a sentence or to a usage text.
func isAboutFlag(word string) bool {
	switch word {
	case "flag", "option", "argument", "parameter", "switch", "and", "was", "for", "the", "with", "but", "does", "has", "when", "instead":
		return true
	}
	return len(word) < window && isWords(word) && (upper|underscore).span(word, 0, window) == len(word) && roleOf(word) != ordinary
}

// shortFlag matches the password of the programs that take it after -p or -a.
func shortFlag(text string, space int) Match {
	command := text[max(0, space-window):space]
	command = command[strings.LastIndexAny(command, "\n;|&")+1:]
	start := space + len(" -p")
	joined := !blank.at(text, start)
	var takes bool
	switch {
	case text[start-1] == 'a':
		takes = !joined && strings.Contains(command, "redis-cli")
	case strings.HasSuffix(command, "sshpass"):
		takes = true
	case joined:
		takes = strings.Contains(command, "mysql") || strings.Contains(command, "mariadb")
	default:
		takes = strings.Contains(command, " login") || strings.Contains(command, "mongo") && !strings.Contains(command, " run ")
	}
	if start = blank.span(text, start, 8); !takes || dash.at(text, start) {
		return Match{}
	}
	return valueAt(text, start, password, tight)
}
