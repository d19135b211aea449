//go:build !(amd64 || arm64) || purego

package simd

func vectorFamilies() []family { return nil }
