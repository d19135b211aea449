package cuda

import (
	"fmt"
	"unsafe"
)

// stagingBytes is the size of a stream's page-locked buffer. Copies through it do not block other streams.
const stagingBytes = 4 << 20

// stream is an ordered queue of work on the card, with the device memory that it has allocated. It serves one
// goroutine at a time. After an error its methods do nothing, and synchronize returns that error.
type stream struct {
	card        *card
	handle      uintptr
	staging     []byte
	allocations []devicePointer
	err         error
}

// acquireStream reuses a released stream, since creating one and its page-locked buffer stalls the card.
func (c *card) acquireStream() *stream {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if last := len(c.idleStreams) - 1; last >= 0 {
		s := c.idleStreams[last]
		c.idleStreams = c.idleStreams[:last]
		return s
	}
	s := &stream{card: c}
	var staging unsafe.Pointer
	s.call("creating a stream", func() status { return c.CreateStream(&s.handle, streamNonBlocking) })
	s.call("allocating page-locked memory", func() status { return c.AllocatePinned(&staging, stagingBytes) })
	if s.err == nil {
		s.staging = unsafe.Slice((*byte)(staging), stagingBytes)
	}
	return s
}

// release frees the stream's device memory, also after an error, and returns the stream to the card's pool.
func (s *stream) release() error {
	if s.staging == nil {
		return nil
	}
	s.err = nil
	for _, address := range s.allocations {
		s.call("freeing memory", func() status { return s.card.Free(address, s.handle) })
	}
	s.allocations = nil
	if err := s.synchronize(); err != nil {
		return err
	}
	s.card.mutex.Lock()
	defer s.card.mutex.Unlock()
	s.card.idleStreams = append(s.card.idleStreams, s)
	return nil
}

func (s *stream) call(operation string, function func() status) {
	if s.err == nil {
		s.err = s.card.callInContext(s.card.context, operation, function)
	}
}

// synchronize waits for all queued work, and returns the stream's first error.
func (s *stream) synchronize() error {
	s.call("running a kernel", func() status { return s.card.SynchronizeStream(s.handle) })
	return s.err
}

// allocateWords returns uninitialized device memory, which lasts until release.
func (s *stream) allocateWords(wordCount int) (address devicePointer) {
	byteCount := 4 * max(wordCount, 1)
	s.call(fmt.Sprintf("allocating %d bytes", byteCount), func() status {
		return s.card.Allocate(&address, byteCount, s.handle)
	})
	if s.err == nil {
		s.allocations = append(s.allocations, address)
	}
	return address
}

func (s *stream) clearWords(address devicePointer, wordCount int) {
	s.call("clearing memory", func() status { return s.card.Fill(address, 0, wordCount, s.handle) })
}

func viewBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// upload copies values, which must hold no Go pointers, to device memory.
func (s *stream) upload[T any](to devicePointer, values []T) {
	for rest := viewBytes(values); len(rest) > 0 && s.err == nil; {
		byteCount := copy(s.staging, rest)
		s.call("copying to the GPU", func() status { return s.card.Upload(to, &s.staging[0], byteCount, s.handle) })
		s.err = s.synchronize()
		to += devicePointer(byteCount)
		rest = rest[byteCount:]
	}
}

// uploadTable copies values, whose size is a multiple of four bytes, to new device memory.
func (s *stream) uploadTable[T any](values []T) devicePointer {
	address := s.allocateWords(len(viewBytes(values)) / 4)
	s.upload(address, values)
	return address
}

// download waits for all queued work, and fills values from device memory.
func (s *stream) download[T any](values []T, from devicePointer) {
	for rest := viewBytes(values); len(rest) > 0 && s.err == nil; {
		byteCount := min(len(rest), stagingBytes)
		s.call("copying from the GPU", func() status { return s.card.Download(&s.staging[0], from, byteCount, s.handle) })
		s.err = s.synchronize()
		from += devicePointer(byteCount)
		rest = rest[copy(rest, s.staging):]
	}
}

// launchConfig is the shape of a launch. The grid's first axis is always the words of the chains.
type launchConfig struct {
	blocksPerWord int
	threadCount   int
	sharedBytes   int
}

// newBlockConfig shapes a launch with one block for each word, of threadCount threads in whole warps, up to a limit.
func newBlockConfig(threadCount, limit int) launchConfig {
	warpCount := max(divideRoundingUp(threadCount, warpSize), 1)
	return launchConfig{blocksPerWord: 1, threadCount: min(warpCount*warpSize, limit)}
}

// newGridConfig shapes the launch of a kernel that loops over the work of threadCount threads for each word.
func newGridConfig(threadCount int) launchConfig {
	const maxGridThreadCount, maxBlocksPerWord = 256, 256
	config := newBlockConfig(threadCount, maxGridThreadCount)
	config.blocksPerWord = min(max(divideRoundingUp(threadCount, maxGridThreadCount), 1), maxBlocksPerWord)
	return config
}

// launch queues a kernel. The driver copies arguments before it returns.
func (s *stream) launch[T any](kernel string, config launchConfig, arguments *T) {
	parameters := unsafe.Pointer(arguments)
	s.call("launching "+kernel, func() status {
		return s.card.Launch(s.card.kernels[kernel], wordCount, uint32(config.blocksPerWord), 1,
			uint32(config.threadCount), 1, 1, uint32(config.sharedBytes), s.handle, &parameters, 0)
	})
}

// buffer is device memory that grows on demand. What it outgrows stays allocated until the stream is released.
type buffer struct {
	address  devicePointer
	capacity int
}

// reserve makes room for wordCount words, and reports whether the buffer moved and so lost its contents.
func (b *buffer) reserve(s *stream, wordCount int) (hasMoved bool) {
	if wordCount <= b.capacity {
		return false
	}
	b.capacity = max(wordCount, 2*b.capacity)
	b.address = s.allocateWords(b.capacity)
	return true
}
