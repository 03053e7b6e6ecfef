#!/bin/bash
# Records docs/images. Needs Xvfb, ImageMagick, Chromium, the built zip, the groundsnap command,
# and Blender as $BLENDER_EXECUTABLE or on the path.
set -euo pipefail
cd "$(dirname "$0")/.."
raw=$(mktemp -d)
trap 'rm -r "$raw"' EXIT

BLENDER_USER_RESOURCES=$raw timeout 900 xvfb-run -a -s "-screen 0 1280x800x24 -ac -nocursor -fbdir $raw" \
    "${BLENDER_EXECUTABLE:-blender}" --factory-startup --enable-event-simulate \
    --python tools/record_pictures.py -- dist/groundsnap-*.zip "$raw"

for name in hillside room fence collisions contacts check; do
    convert "$raw/$name.xwd" -crop 1280x750+0+26 +repage +dither -colors 255 -strip "docs/images/$name.png"
done
convert \( "$raw/before.xwd" -crop 900x620+90+70 \) \( "$raw/after.xwd" -crop 1190x620+90+70 \) +repage \
    -bordercolor white -border 2x0 +append -resize 70% +dither -colors 255 -strip docs/images/one-click.png
(cd "$raw" && { groundsnap check farm.blend --html report.html || test $? = 1; })
chromium --headless --no-sandbox --window-size=1150,1400 --screenshot="$raw/report.png" "$raw/report.html"
convert "$raw/report.png" -trim -bordercolor white -border 20 -resize 60% +dither -colors 255 -strip docs/images/report.png
convert "$raw/contact-modes.xwd" -crop 1230x350+50+235 +repage +dither -colors 255 -strip docs/images/contact-modes.png
convert -delay 14 "$raw"/slide-*.xwd -resize 60% +dither -colors 128 -layers optimize docs/images/slide.gif
