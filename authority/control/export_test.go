package control

// Routes is the roles of each route, by pattern.
func Routes() map[string][]Role {
	roles := map[string][]Role{}
	for _, r := range routes() {
		if r.pattern != "/" {
			roles[r.pattern] = r.roles
		}
	}
	return roles
}
