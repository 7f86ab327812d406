// Package buffer reuses working memory from one call to the next.
package buffer

// Resize gives a buffer the length n, and returns it. A buffer that has to grow loses its values.
func Resize[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, n)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}
