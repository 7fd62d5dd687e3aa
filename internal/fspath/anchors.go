package fspath

// Anchors returns the folders, as spelt, at which the entries start. It leaves out
// the entries that match anywhere.
func (s *Set) Anchors() (folders []string) {
	for _, p := range s.entries {
		if p.root != "" {
			folders = appendNew(folders, p.root)
		} else if !p.floats() {
			folders = appendNew(folders, "/")
		}
	}
	return folders
}

// WholeFolders returns the paths that entries name with no wildcard, each with all in it.
func (s *Set) WholeFolders() (folders []string) {
	for _, p := range s.entries {
		if p.inside && p.segments == nil {
			folders = appendNew(folders, "/"+p.root[min(1, len(p.root)):])
		}
	}
	return folders
}
