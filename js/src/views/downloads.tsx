/** The buttons that save the screen as a picture or as a page. */

import { Button } from "./inputs";

interface Props {
  label: (key: string) => string;
  download: (kind: string) => void;
}

export function Downloads({ label, download }: Props) {
  return (
    <div class="sparx-download" role="group" aria-label={label("download")}>
      <span class="sparx-muted">{label("download")}</span>
      {["picture", "page"].map((kind) => (
        <Button key={kind} onClick={() => download(kind)}>
          {label(kind)}
        </Button>
      ))}
    </div>
  );
}
