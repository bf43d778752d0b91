package forecast

// Evict forgets a series, and replaces the contents of out with the closing of its incidents.
func (e *Engine) Evict(name string, out *Output) {
	e.mu.Lock()
	defer e.mu.Unlock()
	out.reset()
	if s := e.byName[name]; s != nil {
		e.evict(s, out)
	}
}
