{{- range concat (.Values.objects | default list) (.Values.secretObjects | default list) }}
---
{{ toJson . }}
{{- end }}
