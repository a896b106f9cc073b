package families

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"

	"driftgate/probes/apis"
)

// stripes draws one upright stripe in each colour. Images are billed by size, so it is small.
func stripes(colours color.Palette) []apis.Attachment {
	const side = 64
	picture := image.NewPaletted(image.Rect(0, 0, side*len(colours), side), colours)
	for i := range picture.Pix {
		picture.Pix[i] = uint8(i % picture.Stride / side)
	}
	var file bytes.Buffer
	// Encoding fails only for an empty image or a failing writer.
	_ = png.Encode(&file, picture)
	return []apis.Attachment{{MediaType: "image/png", Data: file.Bytes()}}
}

// onePage is a small PDF with one line of letters and digits.
func onePage(line string) []apis.Attachment {
	content := fmt.Sprintf("BT /F1 18 Tf 20 30 Td (%s) Tj ET", line)
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 180 72] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	}
	file, index := []byte("%PDF-1.4\n"), "0000000000 65535 f \n"
	for i, body := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, body)
	}
	const ending = "xref\n0 %d\n%strailer\n<< /Size %[1]d /Root 1 0 R >>\nstartxref\n%[3]d\n%%%%EOF\n"
	return []apis.Attachment{{Name: "invoice.pdf", MediaType: "application/pdf", Data: fmt.Appendf(file, ending, len(objects)+1, index, len(file))}}
}
