<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">
  <channel>
    <title>Harbour</title>
    <link>https://harbour.example/</link>
    <item>
      <title>Storm</title>
      <link>https://harbour.example/storm</link>
      <pubDate>04 Mar 2026 09:00:00 GMT</pubDate>
      <itunes:duration>12:00</itunes:duration>
    </item>
    <item>
      <title>Tides</title>
      <link>https://harbour.example/tides</link>
      <pubDate>03 Mar 2026 09:00:00 GMT</pubDate>
      <itunes:duration>12:00</itunes:duration>
    </item>
  </channel>
</rss>
