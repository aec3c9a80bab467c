/**
 * Common nouns for kinds of place, never the name of a sight. Lists are separated by white space, `_` is a space or a
 * hyphen within a term, and Latin letters are in lower case without accents.
 * To correct a wrong setting, add its kind of place here.
 */
export interface Vocabulary {
  /** Come last in a name, as in "Maritime Museum". Also read in headings and descriptions, singular or plural. */
  english: string;
  /** Come first in a name, as in "Museo Naval". */
  leading: string;
  /** Come last in a name, as in "Ram Bagh". */
  trailing: string;
  /** Close a compound, as in "Marienkirche". */
  endings: string;
  /** Count anywhere. Brackets hold a character's Traditional, Simplified and Japanese forms. */
  chinese: string;
  /** Count only as the last character of a name, since they are also part of many place names. */
  chineseEndings: string;
}

export const INDOOR: Vocabulary = {
  english: `museum gallery galleries aquarium oceanarium planetarium library libraries archive theater theatre
    cinema playhouse opera auditorium cathedral church basilica chapel minster oratory baptistery baptistry synagogue
    mosque tabernacle crypt catacomb ossuary mall department_store store shop bookshop bookstore arcade exhibition
    exhibit collection mansion house home birthplace residence apartment studio workshop spa sauna bathhouse casino
    brewery distillery factory cave cavern bunker conservatory greenhouse glasshouse capitol courthouse parliament
    hall hotel restaurant cafe pub bar nightclub bowling escape_room covered_market institute artspace art_space
    cottage meetinghouse prison jail gaol mint arena kunsthal orchestra symphony philharmonic ballet chorus choir
    karaoke gym (?:shopping|entertainment)_complex (?:pumping|power|fire)_station (?:electronics|computer)_market
    (?:arts?|science|cultural|culture|visitors?|interpretive|interpretation|heritage|discovery|exhibition|convention|shopping|history|information|design|education)_cent(?:er|re)
    pantheon cistern hammam bath cellar dungeon mine grotto atelier showroom boutique emporium supermarket cabaret
    cinematheque imax waxwork treasury armo(?:u)?ry guildhall townhouse manor homestead parsonage chamber vault
    sacristy refectory rotunda panopticon insectarium terrarium vivarium orangery teahouse tavern inn lounge
    stock_exchange post_office city_council (?:supreme|high)_court (?:train|railway|central|metro|subway)_station
    shopping_(?:plaza|arcade) food_court submarine hangar co_cathedral
    (?:documentation|memorial|learning|community|conference|outlet|craft|music|film|space|entertainment|research)_cent(?:er|re)
    cent(?:er|re)_(?:for|of)_(?:contemporary|modern|the_arts|photography) (?:exhibition|performance|event)_space
    hall_of_fame court_of_(?:justice|human_rights|appeal) warship battleship skyscraper office_building almshouse
    (?:astronomical|science)_observatory corn_exchange camera_obscura tussauds prefecture chamber_of_commerce`,
  leading: `museum gallery kirche basilica cathedral musee musees museo musei museu muzeum muzeul muzej galerie
    galeries galleria galeria pinacoteca eglise chiesa iglesia igreja esglesia kosciol kostel biserica crkva
    cathedrale cattedrale catedral katedra duomo basilique bazilika chapelle cappella capilla capela oratorio
    battistero santuario sinagoga mezquita masjid teatro bibliotheque biblioteca maison casa hotel_de_ville
    ayuntamiento acuario acquario catacombe cripta grotte cueva halles muzeu muziejus muuseum muzium pinacoteque
    gipsoteca kathedrale synagoge sinagoge mosquee moschea mesquita gereja catedrala katedrala chram kaple kaplica
    cerkiew sobor ermita parroquia collegiata collegiale colegiata basilika oratoire baptistere panteon panteao
    theatro teatre teatr divadlo opera oper auditorio filmoteca cine fundacion fundacao fundacio fondazione fondation
    archivo archivio sala salle scuola haus rathaus centr[eo]_(?:com+ercial|cultural|culturel|d'art|de_arte) aquario
    oceanario planetario grotta gruta cuevas gua banos hammam lonja gare estacion estacao stazione bao_tang nha_tho
    kino kuca hotel hospice couvent palais_de_(?:justice|la_bourse|l'europe) palais_des_(?:beaux|congres|arts) bourse
    abbatiale chambre_de espace carre_d'art cite_(?:du|de_la|des) manufacture mediatheque`,
  trailing: `dom munster masjid cami camii onsen hamam hamami hammam chapelle muzesi muzeum kilisesi sarnici jami
    jame mescidi sobor muuseum muzej muziejus oper bedesten contemporary`,
  endings: `museum museet museo kirche kerk kyrka kyrkan kirke kirken kirkja kirkko templom kapelle kathedrale
    galerie halle haus huis sdom theater bibliothek othek otek kaikan butsukan jutsukan museer museen museot kyrkja
    kirik baznycia katedral domkirke munster synagoge moschee kapel kapell gruft saal buhne staatsoper volksoper
    teater teatern teatteri philharmonie planetarium aquarium sammlung archiv kabinett kammer keller brauerei bahnhof
    arkaden huset hallen hohle szinhaz kinenkan shiryokan zokukan kino`,
  chinese: `博物院 [館馆] [劇剧戲戏][院場场] 影院 (?<!球|[視视])影城 教堂 教[會会] 座堂 天主堂 [禮礼]拜堂 [聖圣]殿 清真寺
    商[場场城厦廈] 百[貨货] (?:[購购]物|[藝艺][術术]|文化|[遊游]客|科[學学]|[會会]展|展[覽览示]|表演)中心
    音[樂乐][廳厅] 展[覽览廳厅] [陳陈]列室 [故舊旧]居 官邸 [紀纪]念堂 [會会禮礼]堂 [畫画藝艺]廊 [書书]店 地下街
    [觀观]光工[廠厂] 酒[廠厂] 溶洞 [鐘钟]乳[石洞] 海洋世界 [賭赌][場场] [娛娱][樂乐][場场] 美[術术]院 博物[館馆]
    [歌话話][劇剧]院 [圖图][書书]室 [書书][局城屋] 古[厝宅] 老宅 洋[樓楼行] [別别]墅 公[館馆] 寓所 [會会]址 [會会]所
    [紀纪]念室 文物室 工坊 工作室 [酒飯饭]店 酒[窖吧] 茶[室樓楼] [禮礼]堂 [車车]站大[廳厅] 市政[廳厅]
    [議议][會会]大[樓楼廈厦] [監监][獄狱] 地[宮宫道] 坑道 防空洞 [奧奥]特[萊莱]斯 超市 [購购]物[廣广][場场]
    [科影][技視视]中心 (?:少年|文化|科技)[宮宫] 海底世界 [溫温]室
    (?:[體体][驗验]|教育|[演文][藝艺]|[創创]意|[國国][際际]金融)中心 [會会][議议]中心 摩天大?[樓楼廈厦] 大[樓楼廈厦] (?:科[學学]|青年|民族|工人|[藝艺][術术])[宮宫]
    [銀银]行 政府 [總总]督府 [辦办]事[處处] 公司 [郵邮政][政務务]?局 法院 海[關关] 州[廳厅] 研究[院所] [學学][堂校] [倉仓][庫库]
    (?:美食|[數数][碼码]|[電电][腦脑]|[購购]物)城 [極极]地世界 冰雪世界 [觀观]景[廳厅] [車车]站 民居 公寓 空[間间] 工房 [帥帅]府 地下城
    (?:役|[講讲][習习]|展示|[陳陈]列|事[務务]|[測测]候|派出)所 (?:警察|公|官|衙)署 [總总]局 浸信[會会] 水族世界 房子 博物院[本分南北]院`,
  chineseEndings: `展 堂 [廳厅] 宅 邸 店 洞 厝 居 室 [齋斋]`,
};

export const OUTDOOR: Vocabulary = {
  english: `park parkland garden arboretum square plaza courtyard circle common green lawn meadow field beach bay
    cove coast shore seashore shoreline cape lagoon lake pond reservoir river riverside stream creek spring island
    isle islet peninsula mountain hill peak summit ridge volcano crater cliff rock canyon gorge valley glacier dune
    desert trail path footpath walk walkway boardwalk riverwalk greenway bridge footbridge viaduct aqueduct dam
    fountain statue sculpture mural graffiti street_art monument obelisk column pillar arch stele cenotaph cemetery
    cemeteries graveyard churchyard burial_ground necropolis tumulus tumuli mound dolmen zoo safari farm orchard
    vineyard forest wood woodland grove tree wetland marsh waterfall falls street road avenue boulevard lane alley
    promenade esplanade embankment quay wharf pier jetty marina harbor harbour waterfront seafront canal viewpoint
    view_point lookout overlook vista gate gateway wall rampart moat ruin archaeological_site archeological_site
    excavation battlefield amphitheater amphitheatre roman_theat(?:er|re) preserve reserve refuge
    (?:wildlife|bird|nature)_sanctuary (?:recreation|scenic|conservation|natural)_area neighborhood neighbourhood
    quarter district village old_town old_city chinatown stepwell lighthouse clock_tower playground golf_course
    golf_club (?:night|flea|street|floating|farmers)_market pagoda stupa tomb grave cremation_(?:site|ground)
    (?:commercial|residential|pedestrian|shopping)_area suburb township bank_of riverbank bluff headland gully geyser
    oasis plateau ferris_wheel carousel totem_pole torii stone_circle standing_stone earthwork fortification
    bastion hike hiking cycling sailing surfing kayaking rafting skiing ski_resort marathon raceway racecourse
    speedway ballpark parade watchtower (?:water|bell|watch|lookout|radio|gate)_tower minaret cross hippodrome agora
    acropolis forum_romanum pyramid sphinx megalith menhir cairn barrow hillfort petroglyph geoglyph
    rock_(?:art|carving) sundial bust bandstand gazebo pergola maze labyrinth war_memorial steps stairs staircase
    stairway crescent drive parkway causeway highway route towpath crossing corniche bund piazza dock dockland port
    lock weir sluice breakwater seawall levee estuary delta inlet fjord loch sound strait reef atoll archipelago
    sandbar heath moor prairie grassland savanna swamp bog mangrove rainforest jungle paddy paddies rice_terrace
    plantation ranch botanic pinetum aviary butte mesa knoll crag ravine quarry cascade rapids waterhole cenote
    lakefront lakeside riverfront foreshore hillside hilltop open_space green_space greenbelt campground campsite
    picnic_area lido cable_car chairlift ropeway cruise ghost_town hamlet medina historic(?:al)?_cent(?:er|re) old_port
    hutong enclave borough battery redoubt barbican waterpark skatepark funfair fairground flower_market
    burying_ground pedestrian_(?:cent(?:er|re)|zone|mall|precinct) intersection
    walk_of_fame sign billboard bowl skyline estuary fault wind_farm plaque passageway traboule bas_relief
    (?:administrative|commercial|business|city|town)_cent(?:er|re) (?:part|area)_of_(?:the_)?(?:town|city) (?:planned|international|satellite)_(?:town|city) ferry
    koreatown japantown little_(?:italy|india|tokyo|saigon) footprint oak`,
  leading: `park mur ruines ruderi rovine promenade boulevard avenue montee jardin jardins jardines jardim
    giardino giardini orto parc parque parco place placa plaza piazza piazzale praca largo plac namesti trg pont
    ponte puente fontaine fontana fuente rue calle rua via avenida paseo quai quartier barrio bairro plage playa
    praia spiaggia lac lago lake loch mount mt mont monte cerro colline ile isla isola ilha cape cabo bois bosque
    foret porte porta puerta arc arco colonne colonna monumento estatua statua cimetiere cementerio cimitero
    cemiterio mirador miradouro muralla murallas mura ruinas foro anfiteatro
    (?:theatre|teatro)_(?:romain|romano|antique|greco) taman pantai pulau gunung bukit jalan koh ko wadi parcul jardi
    giardinetto hortus gradina ogrod piata plats plateia platia plazuela plazoleta placeta piazzetta campo campiello
    rynek pasarela passerelle puerto porto_antico port molo muelle malecon rambla ramblas alameda passeig passeio
    passeggiata lungomare corso viale vicolo carrer callejon ulica ulitsa allee esplanade escalier scalinata
    escadaria belvedere mirante fonte chafariz acueducto aqueduto acquedotto aqueduc obelisco obelisque pomnik
    spomenik pamatnik memorial_(?:to|for) portal bab bastione baluarte muralha muralhas remparts necropoli scavi
    arenes circo rio riviere canale laguna lagoa bahia baia baie cala calanque calanques vallon corniche cours arche diga barrage iles phare beffroi vieille_ville punta pointe cap pic pico morro sierra
    serra valle vallee volcan cascada cascata cachoeira ilhas islas reserva riserva zoologico jebel jabal tel danau
    sungai air_terjun kebun kampung kampong khao doi hat haat most berges bassin butte parvis rond_point`,
  trailing: `bagh baug ghat chowk sagar kund baori maidan darwaza minar koen teien dori yama tor most ter parki
    meydani caddesi sokak koprusu kapisi bahcesi korusu plaji tepesi cesmesi utca hid sady zahrada namesti prospekt
    ulitsa sarovar talab jheel kere marg pol darwaja chaupati gil ro dong shan lu jie qiao gongyuan bashi zaka gawa
    kawa jima shima hama ike land mile strip do area town`,
  endings: `garten platz plein torget brucke brug brunnen strasse straat gasse gracht friedhof denkmal
    [a-z]{2}park parken wald foss [a-z]{3}san koen teien allee ufer kanal insel viertel kiez saule mauer ruine
    mahnmal wiese hafen promenade steg graben weiher teich [a-z]{3}see [a-z]{3}tal [a-z]{3}weg [a-z]{4}tor strand
    tuin poort kade molen singel torg torv torvet gatan gade havn holmen broen bron tradgard kirkegard puisto katu
    saari sziget sanseong gongwon bong`,
  chinese: `[公花庭樂乐茶陵墓][園园] [動动植]物[園园] [園园]林 御苑 [廣广][場场] [海沙][灘滩] 海水浴[場场]
    海[岸濱滨] [步古棧栈]道 [車车]道 大道 瀑布 森林 竹林 草原 梯田 [農农牧][場场] 夜市 老街 步行街 街[區区] 胡同
    古[鎮镇城村] [遺遗][址跡迹] [濕湿]地 [峽峡]谷 水[庫库] [運运]河 [風风]景 景[區区]
    (?:[遊游][覽览樂乐憩]|旅[遊游]|保[護护育])[區区] 名[勝胜] [觀观]景[台臺] [碼码][頭头] [漁渔]港 [燈灯]塔
    城[牆墙門门] [長长]城 牌[坊樓楼] [砲炮][台臺] [紀纪]念碑 [雕銅铜塑]像 [噴喷]泉 火山 山峰 公墓 墓地 [綠绿][地道廊]
    [園园]道 [海河湖江][堤畔濱滨岸] 水岸 [觀观]景[點点] [瞭了]望[台臺塔] 花[海田] 茶[山田] 果[園园] [鹽盐]田
    草[甸地坪] 沙[漠丘] 雪山 冰川 [紅红][樹树]林 林[場场] [營营]地 滑雪[場场] [遊游][樂乐][場场] 浴[場场] 球[場场]
    [纜缆][車车] 索道 商圈 [商古]街 村落 部落 聚落 水[鄉乡] 小[鎮镇] [風风]情[區区] 度假[區区] 石[刻林柱] 摩崖
    古[墓樹树井] [墓塔]群 [窯窑]址 故城 [廢废]墟 烽火[台臺] [鐘钟]塔 水塔 摩天[輪轮] [鳥鸟]居 大佛 [瀉潟泻]湖 前地
    海[蝕蚀] 石[滬沪] 高[爾尔]夫 影[視视]城 [寶宝石磚砖古佛]塔 (?:建[築筑]|土[樓楼])群 [棧栈][橋桥] 山[脈脉] [題题]刻 造像 渡口
    岩[畫画] 石[頭头]城 [鐵铁]索 [關关]隘 [環环]球影城 石窟 天坑 草堂 山[莊庄] 校[園园區区] 大[學学]
    (?:[歡欢][樂乐]|[華华][僑侨]|[遊游][樂乐]|[老新王皇衛卫府])城 [紀纪]念塔 陵[寢寝] [舊旧]城 花市 [鐵铁]道 眷村
    [風风]貌[區区] 所城 (?:帆船|水上[運运][動动])中心`,
  chineseEndings: `[山峰嶺岭岳岩崖石礁谷坡坂岬角] [湖潭池河江溪川泉海灣湾港灘滩浦洲島岛嶼屿] [橋桥街路巷道門门村里]
    [園园苑林亭碑像墓陵址跡迹堤堰壩坝閘闸] [峽峡溝沟澗涧瀑淵渊塘埤圳渠井磯矶岗崗丘坪頂顶]
    [關关寨弄坊渡埔墩冢塚壇坛牆墙] 塔 [莊庄鎮镇圃岸畔口嘴咀尖澳涌浜埠台臺]`,
};

/** Places whose visit is usually part under a roof and part in the open. */
export const MIXED: Vocabulary = {
  english: `palace castle fort fortress citadel temple shrine monastery monasteries abbey convent priory cloister
    market bazaar tower observatory mausoleum university campus college stadium estate winery hot_spring
    place_of_worship madrasa madrasah medrese caravanserai kasbah kremlin alcazar hermitage friary nunnery ashram
    mill windmill watermill (?:viewing|observation)_deck`,
  leading: `fort castle temple palais palazzo palacio palau chateau castello castillo castelo castel schloss burg
    villa fortaleza abbaye abbazia monasterio monastero mosteiro convento kloster templo tempio marche mercado
    mercato mercat tour torre wat pura alcazar alcazaba certosa cartuja castell zamek hrad palac palatul forte
    fortezza rocca citadelle ciudadela kasteel souk pasar candi chua`,
  trailing: `mahal mandir qila haveli gurdwara dargah souk souq ji dera in gu sa jo taisha sarayi kalesi kulesi
    hisari carsisi`,
  endings: `schloss burg kloster turm markt jinja jingu dera [a-z]{2}ji gung seong palast slott slottet festung
    toren stadion`,
  chinese: `神社 大社 神[宮宫] 城堡 市[場场集] 寺[廟庙院] [宮宫]殿 [書书]院 修道院 [溫温]泉 展望[台臺]
    天文[台臺] [園园][區区] 王府 大院 祠堂 (?:[電电][視视]|[觀观]光|[廣广]播)塔`,
  chineseEndings: `[宮宫寺廟庙祠庵觀观院殿府城堡樓楼閣阁]`,
};

/** Nouns too vague to settle the matter, which count when the heading and the description are silent. */
export const VAGUE = {
  indoor: `building center centre foundation station room club centro bhavan bhawan venue 中心 大[樓楼廈厦]
    [車车]站 college school academy hospital embassy ministry headquarters terminal office pavilion experience
    skyscraper`,
  outdoor: `memorial point site area ground terrace port head pass cross stone sign town view panorama landing
    yard tramway railway ferry boat ship well`,
};

/** Words that tell what a visit is like without naming the kind of place. */
export const HINTS = {
  indoor: `indoor indoors interior inside nave dome organ housed room ceiling fresco frescoe painting artifact
    artefact display showcase exhibiting stained_glass altar underground concert 室[內内] 收藏 [館馆]藏 展[出示品]
    [陳陈]列 文物(?!保) artwork masterpiece interactive hands_on exhibited curated relic manuscript memorabilia
    furniture furnished furnishing mosaic aisle pulpit altarpiece chandelier performance screening lobby floor
    air_conditioned rainy underneath 展[覽览品] 藏品 珍藏 互[動动] 演出 [內内]部 壁[畫画]`,
  outdoor: `outdoor outdoors outside open_air remain stroll picnic view scenery scenic sunset sunrise blossom
    flower acre hectare wildlife nature natural swim swimming boat cycling [戶户室]外 露天 散步 [風风][光景] 景色
    夜景 日[出落] 眺望 自然 海拔 [賞赏][花櫻樱楓枫] walking wander strolling jogging bike bicycle climb hiker bench
    shade shady leafy lined cobbled cobblestone pedestrian sandy grassy greenery landscape landscaped panoramic bird
    birdwatching fishing camping sunbathing erected kilomet(?:er|re) facade 漫步 登山 徒步 [騎骑]行 垂[釣钓] 露[營营]
    野餐 [遊游]船 俯瞰 植被 候[鳥鸟] 公[頃顷] 全[長长] 景[觀观]`,
};
