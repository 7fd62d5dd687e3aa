package shell

import (
	"path"
	"slices"
	"strings"
)

func (r *reader) operand(o Operand) {
	if o.Text == "" || !r.spend(1) {
		return
	}
	o.Dirs = r.dirs
	r.Operands = append(r.Operands, o)
	if dir, name := path.Split(o.Glob); r.dotGlob && name != "" && name[0] != '.' {
		o.Glob = dir + "." + strings.TrimPrefix(name, "?")
		r.Operands = append(r.Operands, o)
	}
}

func (r *reader) name(words ...Word) {
	for _, word := range words {
		r.operand(Operand{Word: word})
	}
}

// nameWithParts also finds the path in -fFILE, --file=FILE, if=FILE, @FILE and HEAD:FILE.
func (r *reader) nameWithParts(o Operand) {
	const mostParts = 8
	if !o.isOption() {
		r.operand(o)
	}
	part := func(text string) {
		inner := Operand{Text: text, Prose: o.Prose || strings.ContainsAny(o.Text, " \n") && !o.isOption()}
		if o.Glob != "" {
			inner.Glob = text
		}
		r.operand(inner)
	}
	if o.isOption() && o.Text[1] != '-' {
		for i := 2; i <= min(len(cluster(o.Text))+1, mostParts) && i < len(o.Text); i++ {
			if i == 2 || i > len(cluster(o.Text)) || strings.ContainsAny(o.Text, "./") {
				part(o.Text[i:])
			}
		}
	}
	if strings.Contains(o.Text, "://") && !o.isOption() || strings.ContainsAny(o.Text, " \n") && o.Prose {
		return
	}
	text := o.Text
	for range mostParts {
		i := strings.IndexAny(text, "=@:<,")
		if i < 0 {
			return
		}
		text = text[i+1:]
		if part(text); strings.ContainsAny(text, ":;,") {
			part(text[:strings.IndexAny(text, ":;,")])
		}
	}
	if i := strings.LastIndexAny(text, "=@:<,"); i >= 0 {
		part(text[i+1:])
	}
}

// operands records the paths that a command's arguments may name.
func (r *reader) operands(program string, args []Word) {
	switch program {
	case "echo", "printf":
		var texts []string
		for _, word := range args {
			if r.operand(Operand{Word: word, Prose: true}); !word.isOption() {
				texts = append(texts, strings.ReplaceAll(word.Text, `\n`, "\n"))
			}
		}
		r.printed = append(r.printed, strings.Join(texts, " "))
	case "grep", "egrep", "fgrep", "zgrep", "rgrep", "rg", "ag", "ack", "ugrep":
		r.search(args, !strings.HasSuffix(program, "grep") || program == "rgrep" || anyOption(args, "-r -R -d --recursive --dereference-recursive --directories"))
	case "git":
		r.gitOperands(args)
	default:
		r.plainOperands(program, args)
		r.folders(program, args)
	}
}

func (r *reader) plainOperands(program string, args []Word) {
	const messages, exclusions = "--message --title --body --subject --description --grep", "--exclude --exclude-dir --ignore --ignore-pattern"
	script := oneOf(program, "sed gsed awk gawk jq yq") && !anyOption(args, "-f --file --from-file")
	for i, word := range args {
		name, _, _ := strings.Cut(word.Text, "=")
		before := ""
		if i > 0 {
			before = args[i-1].Text
		}
		if oneOf(name, exclusions) || oneOf(before, exclusions) && oneOf(program, "tar rsync du diff") {
			continue
		}
		if script && !word.isOption() {
			if script = false; !word.Dynamic && (i == 0 || i == 1 && len(before) <= 3) {
				continue // jq .env is a filter
			}
		}
		message := oneOf(name, messages) || oneOf(before, messages) || oneOf(program, "git gh hg svn") && before != "" && takesValue(args[i-1], "-m -t -b -S -G")
		r.nameWithParts(Operand{Word: word, Prose: message})
	}
}

func (r *reader) gitOperands(args []Word) {
	dirs := r.dirs
	defer func() { r.dirs = dirs }()
	for len(args) > 1 && args[0].isOption() {
		n := 1
		if takesValue(args[0], gitValued) {
			n = 2
		}
		if r.plainOperands("git", args[:n]); args[0].Text == "-C" {
			r.changeDir(args[1])
		}
		args = args[n:]
	}
	if len(args) == 0 {
		return
	}
	if args[0].Text == "grep" {
		r.search(args[1:], true)
		return
	}
	r.plainOperands("git", args[1:])
	if oneOf(args[0].Text, "mv rm") || args[0].Text == "diff" && anyOption(args, "--no-index") {
		r.folders(args[0].Text, append([]Word{{Text: "-r"}}, args[1:]...))
	}
}

// search reads the arguments of grep and its kin, whose pattern is no path.
func (r *reader) search(args []Word, recursive bool) {
	const valued = "-e -f -g -t -m -A -B -C -d --regexp --file --glob --iglob --type --max-count --include --exclude --exclude-dir --context --after-context --before-context"
	var filters []string
	for i, word := range args {
		value := attached(word, valued)
		if word.isOption() && takesValue(word, valued) {
			value = args[i+1 : min(i+2, len(args))]
		}
		switch {
		case !word.isOption() || len(value) == 0 || strings.HasPrefix(word.Text, "--exclude") || strings.HasPrefix(value[0].Text, "!"):
		case strings.HasPrefix(word.Text, "-g") || word.hasOption("--include --glob --iglob"):
			filters = append(filters, value[0].Text)
			r.name(Word{Text: value[0].Text})
		case !strings.HasPrefix(word.Text, "-e") && !word.hasOption("--regexp") && !strings.HasSuffix(word.Text, "e"):
			r.name(value...)
		}
	}
	files := positional(args, valued)
	if len(files) > 0 && !anyOption(args, "-e -f --regexp --file --files") {
		if files[0].Dynamic {
			r.name(files[0])
		}
		files = files[1:]
	}
	if !recursive || slices.Contains(args, Word{Text: "--files"}) {
		r.name(files...)
		return
	}
	if len(files) == 0 {
		files = []Word{{Text: "."}}
	}
	for _, file := range files {
		r.operand(Operand{Word: file, Reach: Searches, Filters: filters})
	}
}

// folders records the operands through which a command reaches all that a folder holds.
func (r *reader) folders(program string, args []Word) {
	files, reach := positional(args, ""), Moves
	recursive := anyOption(args, "-r -R -a --recursive --archive")
	var filters []string
	switch program {
	case "mv", "cp", "rsync", "scp", "ln", "install", "ditto":
		files = r.destination(args, files)
		if oneOf(program, "cp scp install") && !recursive {
			return
		}
	case "rm", "chmod", "chown", "chgrp", "zip", "gzip", "shred":
		if !recursive {
			return
		}
	case "tar", "gtar", "bsdtar":
		r.tar(args)
		return
	case "7z", "7za", "jar", "pax", "trash":
	case "diff":
		reach = Searches
	case "find", "gfind":
		if files, filters = findRoots(args); !anyOption(args, "-delete") && !slices.ContainsFunc(args, func(w Word) bool { return oneOf(w.Text, "rm mv") }) {
			reach = Searches
		}
	default:
		return
	}
	for _, file := range files {
		r.operand(Operand{Word: file, Reach: reach, Filters: filters})
	}
}

// destination records where a copy or a move lands, and returns its sources.
func (r *reader) destination(args, files []Word) []Word {
	if len(files) < 2 {
		return files
	}
	target, sources := files[len(files)-1], files[:len(files)-1]
	if i := slices.IndexFunc(args, func(w Word) bool { return w.hasOption("-t --target-directory") }); i >= 0 {
		sources = files
		if value := append(attached(args[i], "-t"), args[i+1:]...); len(value) > 0 {
			target = value[0]
		}
	}
	r.operand(Operand{Word: target, Reach: Lands})
	for _, source := range sources {
		if r.bytes += len(target.Text); source.Glob == "" && r.spend(0) {
			r.name(Word{Text: target.Text + "/" + path.Base(source.Text)})
		}
	}
	return sources
}

func (r *reader) tar(args []Word) {
	if len(args) == 0 {
		return
	}
	dirs := r.dirs
	defer func() { r.dirs = dirs }()
	packs := anyOption(args, "-c -r -u --create --append --update") || !args[0].isOption() && strings.ContainsAny(args[0].Text, "cru")
	for i := 1; i < len(args); i++ {
		switch word := args[i]; {
		case oneOf(args[i-1].Text, "-C --directory"):
			r.operand(Operand{Word: word, Reach: Lands})
			r.changeDir(word)
		case strings.HasPrefix(word.Text, "--directory="):
			r.changeDir(Word{Text: strings.TrimPrefix(word.Text, "--directory=")})
		case packs && !word.isOption() && args[i-1].Text != "--exclude":
			r.operand(Operand{Word: word, Reach: Moves})
		}
	}
}

// findRoots returns the folders whose files find acts on, and the names that it keeps to.
func findRoots(args []Word) (roots []Word, filters []string) {
	if !anyOption(args, "-exec -execdir -ok -okdir -delete") {
		return nil, nil
	}
	for len(args) > 0 && oneOf(args[0].Text, "-H -L -P") {
		args = args[1:]
	}
	end := max(0, slices.IndexFunc(args, func(w Word) bool { return w.isOption() || oneOf(w.Text, "! (") }))
	if roots = args[:end]; end == 0 {
		roots = []Word{{Text: "."}}
	}
	for i := end; i+1 < len(args) && !args[i].hasOption("-exec -execdir -ok -okdir -delete"); i++ {
		if oneOf(args[i].Text, "-name -iname") {
			filters = append(filters, args[i+1].Text)
		}
	}
	if slices.ContainsFunc(args, func(w Word) bool { return oneOf(w.Text, "-o -or -not ! ,") }) {
		return roots, nil
	}
	return roots, filters
}
