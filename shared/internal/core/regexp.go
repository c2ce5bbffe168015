package core

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles a pattern when it is first used. It is for those with
// Unicode classes, which would add milliseconds to every function's cold start.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
