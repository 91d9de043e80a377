<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  {% for each in paths %}
  <url><loc>{{ base_url }}{{ each }}</loc><lastmod>{{ dataset.refreshed }}</lastmod></url>
  {% endfor %}
</urlset>
