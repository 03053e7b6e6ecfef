#!/bin/bash
# Records docs/images. Needs Xvfb, ImageMagick, the built zip, and Blender as $BLENDER_EXECUTABLE or on the path.
set -euo pipefail
cd "$(dirname "$0")/.."
raw=$(mktemp -d)
trap 'rm -r "$raw"' EXIT

BLENDER_USER_RESOURCES=$raw timeout 900 xvfb-run -a -s "-screen 0 1280x800x24 -ac -nocursor -fbdir $raw" \
    "${BLENDER_EXECUTABLE:-blender}" --factory-startup --enable-event-simulate \
    --python tools/record_pictures.py -- dist/groundsnap-*.zip "$raw"

for name in panel collisions contacts check; do
    convert "$raw/$name.xwd" -crop 1280x750+0+26 +repage +dither -colors 255 -strip "docs/images/$name.png"
done
convert "$raw/contact-modes.xwd" -crop 1230x350+50+235 +repage +dither -colors 255 -strip docs/images/contact-modes.png
convert -delay 9 "$raw"/slide-*.xwd -resize 60% +dither -colors 128 -layers optimize docs/images/slide.gif
