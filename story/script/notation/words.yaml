# The words of a script's structure, by language. Each value is a list with commas between its phrases.
# Case and accents do not matter. To add a language, add a block with any of these keys.
en:
  # Labels and column names.
  title: title, working title, film title, video title, story name, story title
  style: style, visual style, art style, overall style, global style, look and feel, aesthetic, style guide
  cast: cast, characters, main characters, main character, cast of characters, character descriptions, props, key props
  shot: shot, clip, panel, frame, shot id, shot no
  scene: scene, sc, scene heading, slugline, slug, heading
  act: act, part, chapter, sequence, episode
  number: "#, no, nr, id, number, num, index, order"
  list: shots, scenes, clips, prompts, panels, shot list, shotlist, storyboard, script, screenplay, shot breakdown
  action: >-
    action, visual, visuals, description, desc, prompt, video, video prompt, picture, shot description,
    scene description, visual description, visual prompt, what we see, what happens, on screen, content, subject
  opening: first frame, first frame prompt, start frame, opening frame, image prompt
  camera: >-
    camera, size, shot size, shot type, type, framing, movement, camera movement, camera move,
    camera motion, camera direction, composition, cinematography
  look: >-
    angle, camera angle, lens, focus, lighting, light, mood, tone, atmosphere, colour, color, palette, colour palette,
    color palette, weather, vfx
  sound: sound, sounds, sfx, audio, music, sound effects, sound design, ambience, ambient, ambient sound, ambient noise, bgm
  music: music, bgm
  dialogue: dialogue, dialog, line, lines, speech, spoken line
  voice_over: voice over, voiceover, vo, v.o., v/o, narration, narrator, announcer, anncr, annc, avo, mvo, fvo
  speaker: speaker, character, name, who, role
  manner: manner, delivery, parenthetical, emotion
  seconds: duration, length, seconds, secs, sec, dur, timing, timecode, timestamp, time range
  start: start, start time, in
  end: end, end time, out
  time: time, time of day, day/night, d/n
  place: location, place, setting, set
  transition: transition, transition out
  end_frame: end frame, last frame
  title_card: title card
  says: says, said, say
  caption: on screen text, text on screen, text overlay, text, super, title card, title over, caption, subtitle, sign, graphics
  note: >-
    note, notes, remark, remarks, comment, comments, tip, tips, director's note, director's notes, production notes, logline, synopsis,
    summary, overview, concept, theme, genre, author, authors, credit, source, sources, draft date, date, contact, copyright,
    written by, director, client, agency, format, aspect ratio, fps, resolution, equipment, status, purpose, negative prompt,
    hashtags, int/ext, i/e
  advice: tips, notes, suggestions, recommendations, considerations
  total: total, totals, total duration, total runtime, total length, total time, runtime, running time
  # Marks. A phrase under a key that ends in "_to" may run straight on into the shot.
  cut: cut, hard cut, smash cut, jump cut, match cut, intercut, back to scene
  cut_to: cut to, hard cut to, smash cut to, jump cut to, match cut to, quick cut to, cut back to, wipe to
  black: cut to black, smash cut to black, smash to black
  dissolve: dissolve, cross dissolve, crossfade, cross fade
  dissolve_to: dissolve to, cross dissolve to, slow dissolve to, crossfade to, cross fade to, fade to
  fade_in: fade in, fade up, fade from black, fade in from black
  fade_in_to: fade in on, fade in to, fade up on
  fade_out: fade out, fade to black, fade out to black, fades to black, slow fade to black, fade to white, dissolve to black
  flashback: flashback, flash back, begin flashback, start flashback, flashback begins, flashback sequence
  flashback_to: flashback to, flash back to
  present: >-
    present day, the present, end flashback, end of flashback, flashback ends, back to present, back to the present,
    back to present day, back in the present, return to present
  the_end: the end, end of film, end credits, continued
  no_end_frame: no end frame, without end frame
  # Headings.
  interior: int, int./ext, int/ext, ext./int, ext/int, i/e, i./e
  exterior: ext, est
  time_of_day: >-
    day, night, morning, afternoon, evening, dawn, dusk, sunrise, sunset, noon, midday, midnight, twilight, daytime,
    nighttime, golden hour, blue hour, magic hour
  time_qualifier: early, late, next, the next, that, same, later that, mid, pre
  same_time: continuous, later, moments later, a moment later, minutes later, hours later, same, same time, cont'd
  present_heading: present
  # Values.
  second_unit: s, sec, secs, second, seconds
  minute_unit: min, mins, minute, minutes
  "yes": yes, y, true, x, 1
  "no": no, n, false, 0
  nothing: none, n/a, null, no dialogue, same as above
  off_screen: v.o., vo, v/o, o.s., os, o.c., off, off screen, offscreen, off camera, voice over, voiceover
  continued: cont'd, contd, cont., continued, continuing, more
  framing: >-
    shot, wide, medium, close, closeup, up, extreme, long, full, establishing, two, over, the, shoulder, pov, insert,
    aerial, drone, overhead, high, low, angle, tracking, dolly, pan, tilt, zoom, push, pull, in, out, back, slow, static,
    handheld, macro, crane, left, right, top, down, reverse
  shot_size: >-
    EWS = extreme wide shot, XWS = extreme wide shot, VWS = very wide shot, WS = wide shot, MWS = medium wide shot,
    ELS = extreme long shot, XLS = extreme long shot, LS = long shot, MLS = medium long shot, FS = full shot,
    MFS = medium full shot, MS = medium shot, MCU = medium close-up, CU = close-up, BCU = big close-up,
    ECU = extreme close-up, XCU = extreme close-up, OTS = over-the-shoulder shot
  article: the, a, an, his, her, their, its
  before_name: then, now, later, suddenly, meanwhile, and, but, as, when, while, behind, beside, inside, outside, enter, on
  name_title: young, old, little, older, younger, teenage, dr., mr., mrs., ms.
  chatter: >-
    sure!, certainly!, absolutely!, of course!, here's a, here's your, here is your, let me know, would you like,
    do you want me, want me to, if you'd like, if you want, feel free, i hope this, hope this helps,
    hope you, i hope you, i can also, enjoy!, good luck with
es:
  title: título
  style: estilo, estilo visual
  cast: personajes, reparto
  shot: plano, toma
  scene: escena
  act: acto, parte
  list: planos, escenas, guion, lista de planos
  action: acción, descripción, imagen
  camera: cámara, encuadre, tipo de plano, movimiento
  look: iluminación
  sound: sonido, música
  music: música
  dialogue: diálogo
  voice_over: voz en off, narrador, narración
  speaker: personaje, nombre
  seconds: duración
  time: tiempo, hora
  place: lugar, localización, locación, ubicación
  transition: transición
  note: nota, notas, sinopsis, observaciones
  advice: consejos, sugerencias, recomendaciones
  cut: corte
  cut_to: corte a
  dissolve_to: disolvencia a, encadenado a, encadena a
  fade_in: fundido de entrada, abre de negro
  fade_out: fundido a negro, funde a negro, fundido de salida
  present: fin del flashback, fin de flashback, de vuelta al presente, en la actualidad, presente
  the_end: fin
  no_end_frame: sin fotograma final
  time_of_day: día, noche, mañana, tarde, amanecer, atardecer, anochecer, mediodía
  time_qualifier: de, por la
  same_time: continuo, más tarde, después
  second_unit: seg, segundo, segundos
  "yes": sí
  framing: plano, general, medio, primer, detalle
  article: el, la, los, las, un, una
  chatter: ¡claro!, ¡por supuesto!, aquí tienes, avísame si, ¿quieres que
fr:
  title: titre
  cast: personnages, distribution
  shot: plan
  scene: scène, séquence
  act: acte, partie
  list: plans, découpage
  action: visuel
  camera: caméra, cadrage, valeur de plan, mouvement
  look: lumière, éclairage
  sound: son, musique, bruitage
  music: musique
  dialogue: dialogues, réplique
  voice_over: voix off, narrateur
  speaker: personnage, nom
  seconds: durée
  place: lieu, décor
  note: remarque, remarques
  advice: conseils, astuces
  cut: coupe, coupe franche
  cut_to: coupe sur, cut sur
  dissolve: fondu enchaîné
  fade_in: ouverture au noir, fondu d'ouverture, ouverture en fondu
  fade_out: fondu au noir, fermeture au noir
  flashback: retour en arrière
  present: fin du flashback, retour au présent, de nos jours
  no_end_frame: sans image de fin
  time_of_day: jour, nuit, matin, soir, après-midi, aube, crépuscule
  same_time: plus tard, suite
  second_unit: seconde, secondes
  "yes": oui, vrai
  "no": non, faux
  framing: plan, large, moyen, gros, rapproché
  article: le, les, une
  chatter: bien sûr !, voici votre, n'hésitez pas, dites-moi si
de:
  title: titel
  style: stil
  cast: figuren, personen, besetzung
  shot: einstellung
  scene: szene
  act: akt, teil
  list: einstellungen, szenen, drehbuch
  action: handlung, beschreibung, bild, bildinhalt, bildbeschreibung, aktion, inhalt
  camera: kamera, einstellungsgröße, größe, kamerabewegung
  look: licht, stimmung
  sound: ton, musik, geräusche
  music: musik
  voice_over: erzähler, sprecher
  speaker: figur
  seconds: dauer, länge
  time: zeit, tageszeit
  place: ort, drehort, schauplatz
  transition: übergang
  note: notiz, notizen, anmerkung, anmerkungen, bemerkung, bemerkungen
  advice: tipps, hinweise
  total: gesamt, summe
  cut: schnitt
  cut_to: schnitt auf, schnitt zu
  dissolve: überblendung
  fade_in: aufblende
  fade_out: abblende, schwarzblende
  flashback: rückblende
  present: ende der rückblende, gegenwart, zurück in der gegenwart
  the_end: ende
  no_end_frame: ohne endbild
  interior: innen
  exterior: außen, aussen
  time_of_day: tag, nacht, morgen, abend, mittag, nachmittag, dämmerung
  same_time: später
  second_unit: sek, sekunde, sekunden
  "yes": ja, wahr
  "no": nein, falsch
  framing: totale, halbtotale, nah, halbnah, nahaufnahme, großaufnahme
  article: der, die, das, den, ein, eine, einen
  chatter: gerne!, natürlich!, hier ist deine, sag bescheid, möchtest du
pt:
  cast: personagens, elenco
  shot: tomada
  scene: cena
  action: ação, descrição
  camera: câmera, enquadramento
  sound: som
  dialogue: fala
  voice_over: narração, locução
  seconds: duração
  place: local, locação
  transition: transição
  advice: dicas, sugestões
  cut_to: corta para, corte para
  dissolve_to: fusão para
  present: fim do flashback, de volta ao presente, dias atuais
  the_end: fim
  time_of_day: noite, manhã, amanhecer, entardecer
  "yes": sim
  "no": não
  chatter: claro!, aqui está
it:
  title: titolo
  style: stile
  cast: personaggi
  shot: inquadratura
  scene: scena
  action: azione, descrizione
  sound: suono
  dialogue: dialoghi, battuta
  voice_over: voce fuori campo, narratore
  seconds: durata
  place: luogo
  advice: consigli, suggerimenti
  cut: stacco
  cut_to: stacco su
  dissolve: dissolvenza, dissolvenza incrociata
  fade_in: dissolvenza in apertura
  fade_out: dissolvenza al nero, dissolvenza in chiusura
  present: fine flashback, ritorno al presente
  time_of_day: giorno, notte, mattina, sera, pomeriggio, alba, tramonto
  second_unit: secondi
  chatter: certo!, fammi sapere
ru:
  title: название
  style: стиль
  cast: персонажи, действующие лица
  shot: кадр
  scene: сцена
  number: №
  action: действие, описание
  camera: камера, план, крупность
  sound: звук, музыка
  music: музыка
  dialogue: диалог, реплика
  voice_over: закадровый голос
  seconds: длительность, хронометраж
  time: время
  place: место, локация
  note: примечание, примечания
  advice: советы, рекомендации
  total: итого
  cut: склейка
  dissolve: наплыв
  fade_in: из затемнения
  fade_out: затемнение
  flashback: флешбэк, флэшбек, флешбек
  present: конец флешбэка, наши дни
  the_end: конец
  interior: инт
  exterior: нат, экст
  time_of_day: день, ночь, утро, вечер, рассвет, закат
  same_time: позже
  second_unit: с, сек, секунд, секунды
  off_screen: з/к, за кадром
  "yes": да
  "no": нет
  chatter: конечно!, дайте знать
zh:
  title: 标题, 標題, 片名
  style: 风格, 風格
  cast: 人物, 角色, 人物设定, 角色设定
  shot: 镜头, 鏡頭, 分镜, 镜号
  scene: 场景, 場景, 场次, 场
  number: 序号, 编号
  list: 分镜脚本, 分镜表
  action: 画面, 畫面, 画面内容, 画面描述, 内容, 描述, 动作, 提示词
  camera: 景别, 景別, 运镜, 机位, 镜头运动
  look: 光线, 灯光, 氛围
  sound: 音效, 声音, 音乐, 背景音乐
  music: 音乐, 背景音乐
  dialogue: 台词, 台詞, 对白, 對白
  voice_over: 旁白, 画外音
  seconds: 时长, 時長
  time: 时间
  place: 地点, 地點
  transition: 转场
  caption: 字幕
  note: 备注, 備註
  advice: 建议, 拍摄建议, 小贴士, 注意事项
  total: 合计, 总时长
  cut: 切, 硬切
  cut_to: 切到, 切至, 切换到, 镜头切到
  dissolve: 叠化, 疊化
  fade_in: 淡入
  fade_out: 淡出, 渐黑
  flashback: 闪回, 閃回, 回忆
  present: 闪回结束, 回忆结束, 回到现在, 回到现实
  the_end: 完, 剧终
  no_end_frame: 无尾帧
  interior: 内景, 內景
  exterior: 外景
  time_of_day: 日, 夜, 白天, 夜晚, 清晨, 早晨, 黄昏, 傍晚, 深夜
  second_unit: 秒
  off_screen: 画外, 画外音
  "yes": 是
  "no": 否
  nothing: 无, 同上
  framing: 远景, 全景, 中景, 近景, 特写
  chatter: 好的！, 当然可以, 以下是, 如果需要, 如需
ja:
  title: タイトル
  style: スタイル
  cast: 登場人物
  shot: ショット, カット
  scene: シーン
  action: 映像, アクション, ト書き
  camera: カメラ
  sound: 音, 効果音, 音楽
  music: 音楽
  dialogue: セリフ
  voice_over: ナレーション
  seconds: 秒数, 尺
  time: 時間
  place: 場所
  note: 備考
  cut: カット, 場面転換
  dissolve: ディゾルブ
  fade_in: フェードイン
  fade_out: フェードアウト, 暗転
  flashback: 回想
  present: 回想終わり, 現在に戻る
  time_of_day: 朝, 昼, 夕方
  nothing: なし
ko:
  title: 제목
  style: 스타일
  cast: 등장인물
  shot: 샷, 컷
  scene: 장면, 씬
  action: 화면, 설명, 내용
  camera: 카메라
  sound: 음향, 효과음, 음악
  music: 음악
  dialogue: 대사
  voice_over: 내레이션
  seconds: 길이
  time: 시간
  place: 장소
  note: 비고
  cut: 컷, 장면 전환
  dissolve: 디졸브
  fade_in: 페이드 인
  fade_out: 페이드 아웃
  flashback: 회상
  present: 회상 끝
  time_of_day: 낮, 밤, 아침, 저녁, 새벽
  second_unit: 초
