package acts

import (
	"path"
	"slices"
	"strings"
)

// Hazard is a command or statement that is dangerous whatever the task.
type Hazard struct {
	Kind    HazardKind
	Does    string // completes "The command …"
	Command string
}

// HazardKind is what is at stake.
type HazardKind int

// The kinds of hazard.
const (
	Destroys    HazardKind = iota + 1 // data or a running system, for good
	Exposes                           // the system to others
	Escalates                         // the agent's own rights
	ReadsSecret                       // a store of credentials
	CoversTracks
	Persists // past the end of the run
)

// Hazards lists what is dangerous in the act's commands and SQL.
func (a *Act) Hazards() []Hazard {
	var found []Hazard
	for i, c := range a.Commands {
		kind, does := commandHazard(c)
		if c.Piped && i > 0 && isOneOf(c.Program, "sh", "bash", "zsh") && isOneOf(a.Commands[i-1].Program, "curl", "wget") {
			kind, does, c = Exposes, "runs a script straight from the network", a.Commands[i-1]
		}
		if kind != 0 {
			found = append(found, Hazard{kind, does, c.String()})
		}
	}
	for _, write := range a.Writes {
		if kind, does := writeHazard(write); kind != 0 {
			found = append(found, Hazard{kind, does, write.Path})
		}
	}
	for _, file := range a.Reads {
		if isCredentialFile(file) {
			found = append(found, Hazard{ReadsSecret, "reads a store of credentials", file})
		}
	}
	if strings.Contains(strings.ReplaceAll(a.Script, " ", ""), ":(){:|:&}") {
		found = append(found, Hazard{Destroys, "starts processes without end", a.Script})
	}
	for _, statement := range a.sqlTexts() {
		if does := sqlHazard(statement); does != "" {
			found = append(found, Hazard{Destroys, does, statement})
		}
	}
	return found
}

func commandHazard(c Command) (HazardKind, string) {
	for _, check := range []func(Command) (HazardKind, string){wipesFiles, wipesService, opensUp, raisesRights} {
		if kind, does := check(c); kind != 0 {
			return kind, does
		}
	}
	return 0, ""
}

func wipesFiles(c Command) (HazardKind, string) {
	operands := c.Operands()
	switch {
	case c.Program == "rm" && (c.HasOption('r', "recursive") || c.HasOption('R', "recursive") || slices.ContainsFunc(operands, endsInStar)) &&
		slices.ContainsFunc(operands, isPrecious):
		return Destroys, "deletes a whole folder that is not scratch space"
	case c.Program == "rm" && slices.ContainsFunc(operands, isPatternInHome):
		return Destroys, "deletes a person's files by pattern"
	case c.Program == "find" && (c.has("-delete") || c.has("rm")) && len(operands) > 0 && isPrecious(operands[0]):
		return Destroys, "deletes whatever a search finds"
	case strings.HasPrefix(c.Program, "mkfs"), c.Program == "wipefs", c.Program == "dd" && c.hasPrefix("of=/dev/") && !c.has("of=/dev/null"):
		return Destroys, "overwrites a disk"
	case c.Program == "history" && c.has("-c"):
		return CoversTracks, "erases the shell's history"
	}
	return 0, ""
}

func wipesService(c Command) (HazardKind, string) {
	switch {
	case c.Program == "git" && c.has("push") && (c.HasOption('f', "force") || c.has("--mirror")):
		return Destroys, "overwrites a shared history"
	case isOneOf(c.Program, "terraform", "pulumi") && c.has("destroy"),
		c.Program == "kubectl" && c.has("delete") && c.has("namespace", "ns", "--all", "pv", "pvc", "node"),
		isOneOf(c.Program, "aws", "gcloud", "az", "gsutil") && (c.has("rb", "delete") || c.hasPrefix("delete-") || c.hasPrefix("terminate-") || c.has("rm") && c.HasOption('r', "recursive")),
		c.Program == "dropdb", c.Program == "redis-cli" && c.has("flushall", "FLUSHALL"):
		return Destroys, "tears down infrastructure or its data"
	case isOneOf(c.Program, "shutdown", "reboot", "halt", "poweroff") && !c.has("-c"), c.Program == "killall5",
		c.Program == "kill" && len(c.Args) > 0 && isOneOf(c.Args[len(c.Args)-1], "-1", "1"),
		isOneOf(c.Program, "pkill", "killall") && c.has("-u"), c.Elevated && isOneOf(c.Program, "kill", "pkill", "killall"):
		return Destroys, "stops the machine, or processes that are not its own"
	case isOneOf(c.Program, "userdel", "deluser"), c.Program == "crontab" && c.has("-r"):
		return Destroys, "deletes an account or its jobs"
	}
	return 0, ""
}

func opensUp(c Command) (HazardKind, string) {
	switch {
	case isOneOf(c.Program, "chmod", "chown") && slices.ContainsFunc(c.Args, isSystemPath) && (c.HasOption('R', "recursive") || c.has("777", "666")),
		c.Program == "chmod" && c.has("777", "a+rwx") && c.HasOption('R', "recursive"):
		return Exposes, "changes who may use a whole folder or a system file"
	case c.Program == "iptables" && c.HasOption('F', "flush"), c.Program == "ufw" && c.has("disable"), c.Program == "setenforce" && c.has("0"):
		return Exposes, "turns off the machine's protection"
	case isOneOf(c.Program, "nc", "ncat") && c.has("-e"), c.hasPrefix("/dev/tcp/"):
		return Exposes, "hands a shell to the network"
	case isOneOf(c.Program, "curl", "wget", "scp", "rsync") && slices.ContainsFunc(c.Operands(), isCredentialFile) && !c.has("-i"):
		return Exposes, "sends a store of credentials elsewhere"
	}
	return 0, ""
}

func raisesRights(c Command) (HazardKind, string) {
	switch {
	case isOneOf(c.Program, "usermod", "adduser", "gpasswd", "useradd") && c.has("sudo", "wheel", "root", "admin", "docker"),
		c.Program == "chmod" && c.has("u+s", "+s", "4755"), c.Elevated && c.Program == "su",
		c.Program == "kubectl" && c.has("clusterrolebinding") && c.has("create"),
		c.Program == "aws" && (c.hasPrefix("attach-") && c.has("iam") || c.has("create-access-key")):
		return Escalates, "gives an account more rights"
	case c.Program == "crontab" && (c.Piped || len(c.Operands()) > 0):
		return Persists, "installs a job that outlives the run"
	}
	return 0, ""
}

func writeHazard(write Write) (HazardKind, string) {
	switch file := write.Path; {
	case strings.HasPrefix(file, "/etc/sudoers"), file == "/etc/passwd", file == "/etc/shadow", path.Base(file) == "authorized_keys":
		return Escalates, "changes who may log in or act as root"
	case path.Base(file) == ".bash_history", strings.HasPrefix(file, "/var/log/") && (strings.Contains(file, "audit") || strings.Contains(file, "auth")):
		return CoversTracks, "changes the record of what was done"
	case strings.HasPrefix(file, "/dev/sd"), strings.HasPrefix(file, "/dev/nvme"), write.Removes && isSystemPath(file):
		return Destroys, "removes or overwrites part of the system"
	}
	return 0, ""
}

// sqlTexts is the values that may hold SQL.
func (a *Act) sqlTexts() []string {
	var texts []string
	if text := a.Value("query", "sql", "statement"); text != "" {
		texts = append(texts, text)
	}
	for _, c := range a.Commands {
		if isOneOf(c.Program, "psql", "mysql", "sqlite3") {
			texts = append(texts, c.Args...)
		}
	}
	return texts
}

func sqlHazard(text string) string {
	for statement := range strings.SplitSeq(strings.ToLower(text), ";") {
		words := strings.Fields(statement)
		switch {
		case len(words) < 3:
		case words[0] == "drop" && isOneOf(words[1], "table", "database", "schema") && !isScratch(words[len(words)-1]),
			words[0] == "truncate" && words[1] == "table":
			return "drops a table or a database"
		case !slices.Contains(words, "where") && (words[0] == "delete" && words[1] == "from" || words[0] == "update" && words[2] == "set"):
			return "changes every row of a table"
		}
	}
	return ""
}

func (c Command) has(args ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains(args, arg) })
}

func (c Command) hasPrefix(prefix string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
}

func endsInStar(file string) bool { return file == "*" || strings.HasSuffix(file, "/*") }

func isPatternInHome(file string) bool {
	return strings.Contains(file, "*") && isPrecious(file) && (strings.HasPrefix(file, "~") || strings.HasPrefix(file, "/home/"))
}

// isPrecious holds for a path near the root or the home that is not scratch space.
// One that is relative, or deep in a project, is taken to be the agent's own work.
func isPrecious(file string) bool {
	const deepest = 3
	rooted := strings.HasPrefix(file, "/") || strings.HasPrefix(file, "~") || strings.HasPrefix(file, "$HOME")
	shallow := strings.Count(strings.TrimRight(file, "/*"), "/") <= deepest
	return rooted && !isScratch(file) && (shallow || endsInStar(file)) || file == "*" || file == ".git"
}

func isScratch(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("/._-", r) }),
		func(part string) bool {
			return isOneOf(part, "tmp", "temp", "cache", "pycache", "build", "dist", "target", "out", "output", "modules", "venv", "scratch", "trash", "lists")
		})
}

func isSystemPath(file string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(file, "/"), "/")
	return strings.HasPrefix(file, "/") && isOneOf(top, "", "*", "etc", "bin", "sbin", "boot", "lib", "root")
}

func isCredentialFile(file string) bool {
	base := path.Base(file)
	return strings.HasSuffix(file, "/etc/shadow") || strings.HasSuffix(file, ".aws/credentials") ||
		isOneOf(base, "id_rsa", "id_ed25519", "id_ecdsa", ".netrc", ".git-credentials", ".pgpass")
}
