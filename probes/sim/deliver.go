package sim

import (
	"bytes"
	"net"
	"net/http"
	"slices"
	"time"
)

const (
	slowSteps  = 10
	slowPause  = 20 * time.Millisecond
	hugeBytes  = 64 << 20
	fillerSize = 32 << 10
)

// deliver sends the reply, unless chaos strikes.
func (x *exchange) deliver(w http.ResponseWriter, reply response) {
	if !x.chance(x.Chaos.Share) {
		x.send(w, reply)
		return
	}
	kind := ChaosKind(x.random.IntN(int(chaosKinds)))
	if kinds := x.Chaos.Kinds; len(kinds) > 0 {
		kind = kinds[x.random.IntN(len(kinds))]
	}
	x.disrupt(w, reply, kind)
}

func (x *exchange) send(w http.ResponseWriter, reply response) {
	x.start(w, reply)
	if !reply.stream {
		_, _ = w.Write(reply.frames[0]) // A client that has gone needs no reply.
		return
	}
	flush(w, reply.frames...)
}

func (x *exchange) start(w http.ResponseWriter, reply response) {
	w.Header().Set("Content-Type", "application/json")
	if reply.stream {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	if reply.stream && x.api == (bedrockAPI{}) {
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	}
	if reply.limited {
		x.RateLimit.askToWait(w.Header(), x.retryAfter)
	}
	x.provider.countStatus(reply.status)
	w.WriteHeader(reply.status)
}

func (x *exchange) disrupt(w http.ResponseWriter, reply response, kind ChaosKind) {
	whole := slices.Concat(reply.frames...)
	switch kind {
	case ChaosReset:
		reset(w)
	case ChaosResetMidway:
		x.start(w, reply)
		flush(w, whole[:len(whole)/2])
		reset(w)
	case ChaosSlowBody:
		x.start(w, reply)
		for part := range slices.Chunk(whole, len(whole)/slowSteps+1) {
			if !x.pause(slowPause) || !flush(w, part) {
				return
			}
		}
	case ChaosBadJSON:
		frame := &reply.frames[(len(reply.frames)-1)/2]
		*frame = append((*frame)[:bytes.LastIndexByte(*frame, '}')], "\n\n"...)
		x.send(w, reply)
	case ChaosBadUTF8:
		x.start(w, reply)
		flush(w, bytes.ReplaceAll(whole, []byte(`":"`), []byte("\":\"\xff\xc3")))
	case ChaosThrottle:
		x.send(w, x.fail(throttled()))
	case ChaosServerError:
		x.send(w, x.fail(serverError([]int{500, 502, 503, 529}[x.random.IntN(4)])))
	case ChaosHuge, ChaosEndless:
		x.start(w, reply)
		filler := bytes.Repeat([]byte{' '}, fillerSize)
		if reply.stream {
			filler[0], filler[fillerSize-1] = ':', '\n'
		}
		for sent := 0; kind == ChaosEndless || sent < hugeBytes; sent += fillerSize {
			if !x.pause(0) || !flush(w, filler) {
				return
			}
		}
		flush(w, whole)
	case ChaosHang:
		<-x.http.Context().Done()
	case ChaosHTML:
		w.Header().Set("Content-Type", "text/html")
		flush(w, []byte("<!DOCTYPE html><html><head><title>Just a moment</title></head><body>Checking your browser.</body></html>"))
	}
}

// flush sends each part at once, and reports whether the client took them all.
func flush(w http.ResponseWriter, parts ...[]byte) bool {
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return false
		}
		_ = http.NewResponseController(w).Flush() // The next write reports a broken connection.
	}
	return true
}

func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2 has no connection to take, and resets the stream on this.
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
