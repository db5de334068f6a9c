package record

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a way to compress the records of a batch. The header is never compressed.
type Codec int8

// The codecs, with their numbers on the wire.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// String is the codec's name in compression.type.
func (c Codec) String() string {
	if c < None || c > Zstd {
		return fmt.Sprintf("codec %d", int8(c))
	}
	return [...]string{"uncompressed", "gzip", "snappy", "lz4", "zstd"}[c]
}

// Compression is a codec and how hard it tries. Level 0 is the codec's default.
type Compression struct {
	Codec Codec
	Level int
}

const (
	// windowBytes is how much of a compressed batch is held decompressed at a time.
	windowBytes = 64 << 10
	// maxZstdWindowBytes is the most history that a zstd frame may ask for: the reference decoder's own limit.
	maxZstdWindowBytes = 128 << 20
)

// decoder streams one compressed batch. Each codec's state is made on first use, and kept for the next batch.
type decoder struct {
	source bytes.Reader
	window *bufio.Reader
	gzip   *gzip.Reader
	snappy snappyReader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
}

var decoders = sync.Pool{New: func() any { return &decoder{window: bufio.NewReaderSize(nil, windowBytes)} }}

func newDecoder(codec Codec, compressed []byte) (*decoder, error) {
	d, _ := decoders.Get().(*decoder)
	r, err := d.open(codec, compressed)
	if err != nil {
		d.release()
		return nil, err
	}
	d.window.Reset(r)
	return d, nil
}

func (d *decoder) open(codec Codec, compressed []byte) (r io.Reader, err error) {
	d.source.Reset(compressed)
	switch codec {
	case Gzip:
		if d.gzip == nil {
			d.gzip = new(gzip.Reader)
		}
		return (*gzipMembers)(d), d.gzip.Reset(&d.source)
	case Snappy:
		d.snappy.reset(compressed)
		return &d.snappy, nil
	case LZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		frame, err := firstLZ4Frame(compressed)
		d.source.Reset(frame)
		d.lz4.Reset(&d.source)
		return d.lz4, err
	case Zstd:
		if d.zstd == nil {
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
			if err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(&d.source)
	default:
		return nil, errors.New("no such codec exists")
	}
}

// gzipMembers reads as Java does: it goes on to any further member, and ignores trailing bytes that begin none.
type gzipMembers decoder

func (d *gzipMembers) Read(p []byte) (n int, err error) {
	for {
		d.gzip.Multistream(false)
		if n, err = d.gzip.Read(p); !errors.Is(err, io.EOF) {
			return n, err
		}
		if d.gzip.Reset(&d.source) != nil {
			return n, io.EOF
		}
		if n > 0 {
			return n, nil
		}
	}
}

// firstLZ4Frame is all that Java consumers read. The library would go on to a second frame, and take dependent blocks.
func firstLZ4Frame(data []byte) ([]byte, error) {
	const (
		frameMagic                                                      = "\x04\x22\x4d\x18"
		independentBlocks, blockChecksums, contentSize, contentChecksum = 0x20, 0x10, 0x08, 0x04
		headerBytes, wordBytes, storedAsIs                              = 7, 4, 1 << 31
	)
	if len(data) < headerBytes || !bytes.HasPrefix(data, []byte(frameMagic)) || data[4]&independentBlocks == 0 {
		return nil, errors.New("it is not a frame of independent blocks")
	}
	bytesIf := func(flag byte, n int64) int64 { return n * int64(min(data[4]&flag, 1)) }
	for at, end := headerBytes+bytesIf(contentSize, 8), int64(len(data)); at+wordBytes <= end; {
		size := int64(binary.LittleEndian.Uint32(data[at:]) &^ storedAsIs)
		at += wordBytes
		if size == 0 {
			return data[:min(at+bytesIf(contentChecksum, wordBytes), end)], nil
		}
		at += size + bytesIf(blockChecksums, wordBytes)
	}
	return nil, errors.New("the frame has no end")
}

func (d *decoder) release() {
	d.source.Reset(nil)
	d.snappy.reset(nil)
	decoders.Put(d)
}

// encoder compresses a stream, and can be used again.
type encoder interface {
	io.WriteCloser
	Reset(io.Writer)
}

// encoders holds a *sync.Pool for each Compression in use.
var encoders sync.Map

func (c Compression) pool() *sync.Pool {
	found, ok := encoders.Load(c)
	if !ok {
		found, _ = encoders.LoadOrStore(c, new(sync.Pool))
	}
	pool, _ := found.(*sync.Pool)
	return pool
}

func (c Compression) encoder() (encoder, error) {
	if e, ok := c.pool().Get().(encoder); ok {
		return e, nil
	}
	switch c.Codec {
	case Gzip:
		if c.Level == 0 {
			c.Level = gzip.DefaultCompression
		}
		return gzip.NewWriterLevel(nil, c.Level)
	case Snappy:
		return new(snappyWriter), nil
	case LZ4:
		w := lz4.NewWriter(nil)
		return w, w.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false),
			lz4.CompressionLevelOption(lz4Level(c.Level)))
	case Zstd:
		level := zstd.SpeedDefault
		if c.Level != 0 {
			level = zstd.EncoderLevelFromZstd(c.Level)
		}
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	default:
		return nil, fmt.Errorf("cannot compress with %v", c.Codec)
	}
}

// lz4Level maps Kafka's levels, 1 to 17, onto the library's nine. As in Kafka, the default of 9 means the fast
// compressor and any other the thorough one.
func lz4Level(level int) lz4.CompressionLevel {
	const kafkaDefault = 9
	if level <= 0 || level == kafkaDefault {
		return lz4.Fast
	}
	return min(lz4.Level1<<((level-1)/2), lz4.Level9)
}
